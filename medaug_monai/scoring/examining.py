"""One pass over a set of images, which gives every measure what it needs. Only a batch is in memory at full size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from .. import pages
from ..files.cases import Case
from ..files.spacing import evenly_spaced
from ..learning.form import Form
from ..learning.pictures import Original, each
from ..learning.tensors import resized
from .features import BATCH, Features

_MOST_COMPARED, _COMPARED_SIDE, _SSIM_WINDOW = 500, 128, 7
_SHOWN = 12


@dataclass(frozen=True)
class Examined:
    features: list[Tensor]  # from each network, with a row for each image
    small: Tensor  # evenly spaced images, for the pixel measures
    tiles: list[str]  # a few, for the report
    findings: list[Any]  # what `inspect` gave for each image


def examine(
    cases: Sequence[Case], form: Form, side: int, networks: Sequence[Features], inspect: Callable[[Original], Any]
) -> Examined:
    square = (min(max(side, _SSIM_WINDOW), _COMPARED_SIDE),) * 2
    compared, shown = (set(evenly_spaced(range(len(cases)), most)) for most in (_MOST_COMPARED, _SHOWN))
    features, small, tiles, findings = [], [], [], []

    def look(original: Original) -> tuple[np.ndarray, Any]:
        return original.unit(form), inspect(original)

    for numbers in batched(tqdm(range(len(cases)), unit="image"), BATCH, strict=False):
        units, found = zip(*each(look, [cases[number] for number in numbers]), strict=True)
        features.append([network(units) for network in networks])
        findings += found
        for number, unit in zip(numbers, units, strict=True):
            small += [resized(torch.from_numpy(unit)[None], square)] if number in compared else []
            tiles += [pages.tile(unit)] if number in shown else []
    return Examined([torch.cat(rows) for rows in zip(*features, strict=True)], torch.cat(small), tiles, findings)
