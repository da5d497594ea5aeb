"""Scores of one predicted image."""

import math

import numpy as np

METRICS = {"auc": "AUC", "auc_all_pixels": "AUC, all pixels", "dice": "Dice", "accuracy": "Accuracy"}


def auc(scores: np.ndarray, truth: np.ndarray) -> float:
    """The chance that a positive outscores a negative, ties counting half. It counts in integers, so it is exact."""
    positives, negatives = np.sort(scores[truth]), np.sort(scores[~truth])
    if not (positives.size and negatives.size):
        return math.nan
    twice_the_wins = sum(int(negatives.searchsorted(positives, side).sum()) for side in ("left", "right"))
    return twice_the_wins / (2 * positives.size * negatives.size)


def dice(predicted: np.ndarray, truth: np.ndarray) -> float:
    total = np.count_nonzero(predicted) + np.count_nonzero(truth)
    return 2 * np.count_nonzero(predicted & truth) / total if total else math.nan


def defined_mean(values: list[float]) -> float:
    defined = [value for value in values if not math.isnan(value)]
    return math.fsum(defined) / len(defined) if defined else math.nan


def scores_of(probabilities: np.ndarray, indices: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Means over the foreground classes for which each is defined. All but one are inside the field of view."""
    seen, truth = np.stack([plane[inside] for plane in probabilities]), indices[inside]
    predicted, classes = seen.argmax(0), range(1, len(probabilities))
    return {
        "auc": defined_mean([auc(seen[index], truth == index) for index in classes]),
        "auc_all_pixels": defined_mean([auc(probabilities[index], indices == index) for index in classes]),
        "dice": defined_mean([dice(predicted == index, truth == index) for index in classes]),
        "accuracy": float(np.mean(predicted == truth)) if truth.size else math.nan,
    }
