"""From each image's scores to the table, the comparisons and the verdict."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ..segmentation.metrics import METRICS, defined_mean
from .intervals import by_group, interval

VERSION = 1
_COMPARED = (("synth_real", "classic"), ("synth", "classic"), ("classic", "real"))

Scores = dict[str, list[list[dict[str, float]]]]  # by arm, seed and image


def _plain(value: float) -> float | None:
    return None if math.isnan(value) else value


def _difference(one: np.ndarray, other: np.ndarray, groups: Sequence[Hashable]) -> dict[str, Any]:
    table = by_group(one - other, groups)
    return {"mean": float(table.mean()) if table.size else None, "interval": interval(table)}


def _verdict(difference: dict[str, Any] | None) -> tuple[str, str]:
    """Judged on Dice alone, chosen beforehand: picking the best of four metrics would overstate a gain."""
    if difference is None or difference["interval"] is None:
        needs = "both SYNTH+REAL and classic augmentation, with at least two seeds and two test cases"
        return "cannot tell", f"The data cannot tell whether synthetic pretraining helped: that takes {needs}."
    low, high = difference["interval"]
    verdict = "helped" if low > 0 else "hurt" if high < 0 else "cannot tell"
    opening = "The data cannot tell whether synthetic pretraining helped" if low <= 0 <= high else ""
    return verdict, (
        f"{opening or f'Synthetic pretraining {verdict}'}: against classic augmentation with the same total steps, "
        f"it changed Dice by {difference['mean']:+.4f} (95% interval {low:+.4f} to {high:+.4f})."
    )


def summarise(scores: Scores, names: Sequence[str], groups: Sequence[Hashable]) -> dict[str, Any]:
    """For one test set."""
    tables = {
        arm: {metric: np.array([[image[metric] for image in seed] for seed in seeds]) for metric in METRICS}
        for arm, seeds in scores.items()
    }
    arms: dict[str, dict[str, Any]] = {arm: {} for arm in tables}
    for arm, metrics in tables.items():
        for metric, table in metrics.items():
            by_seed = [defined_mean(row) for row in table.tolist()]
            arms[arm][metric] = {
                "mean": _plain(defined_mean(by_seed)),
                "by_seed": list(map(_plain, by_seed)),
                "by_image": [list(map(_plain, row)) for row in table.tolist()],
            }
    differences = {
        f"{one}-{other}": {
            metric: _difference(tables[one][metric], tables[other][metric], groups) for metric in METRICS
        }
        for one, other in _COMPARED
        if one in tables and other in tables
    }
    verdict, sentence = _verdict(differences.get("synth_real-classic", {}).get("dice"))
    facts = {"images": list(names), "groups": len(set(groups)), "arms": arms, "differences": differences}
    return {"verdict": verdict, "sentence": sentence, **facts}
