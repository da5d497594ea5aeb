"""Whether a generator gives one picture, or a few, over and over."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from ..files.cases import Case
from ..files.suffixes import split_suffix
from .distances import neighbour_distances

_LEAST_SPREAD, _LEAST_SPACING = 0.35, 0.3
FEWEST_INPUTS = 4
_MADE_FROM = re.compile(r"([^/]+?)(?:_(?:synth|aug)\d{3,})+$")  # as `generate` and `augment` name an input's results


def one_for_each_input(cases: Sequence[Case]) -> list[int]:
    """The cases' numbers. The results of one input are alike by design, which says nothing of the generator."""
    firsts: dict[str | int, int] = {}
    for number, case in enumerate(cases):
        made_from = _MADE_FROM.search(split_suffix(case.image.name)[0])
        firsts.setdefault(made_from[1] if made_from else number, number)
    return list(firsts.values())


def collapse(real: Tensor, synthetic: Tensor) -> dict[str, Any]:
    """Two ratios of synthetic to real features: their spread, and the median distance to a nearest neighbour."""
    rng, count = np.random.default_rng(0), min(len(real), len(synthetic))
    sets = [rows[rng.permutation(len(rows))[:count]] for rows in (synthetic, real)]
    spreads = [float(rows.var(0).sum().sqrt()) for rows in sets]
    spacings = [float(neighbour_distances(rows, 1).median()) for rows in sets]
    spread, spacing = (own / max(usual, 1e-3) for own, usual in (spreads, spacings))
    return {"collapsed": spread < _LEAST_SPREAD or spacing < _LEAST_SPACING, "spread": spread, "spacing": spacing}
