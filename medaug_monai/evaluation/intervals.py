"""Paired confidence intervals that allow both for the seeds and for the test cases."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import stats


def by_group(scores: np.ndarray, groups: Sequence[Hashable]) -> np.ndarray:
    """From (seeds, images) to (seeds, groups): one person's two eyes are not two independent cases."""
    members: dict[Hashable, list[int]] = {}
    for index, group in enumerate(groups):
        if not np.isnan(scores[:, index]).any():
            members.setdefault(group, []).append(index)
    return np.array([scores[:, indices].mean(1) for indices in members.values()]).reshape(-1, len(scores)).T


def interval(differences: np.ndarray) -> tuple[float, float] | None:
    """95%, for the mean of a (seeds, groups) table in which both are random effects. It takes two of each.

    The variance comes from the two-way analysis of variance, and its degrees of freedom from Satterthwaite's rule.
    """
    seeds, groups = differences.shape
    if min(seeds, groups) < 2:
        return None
    mean, rows, columns = differences.mean(), differences.mean(1), differences.mean(0)
    residual = np.square(differences - rows[:, None] - columns + mean).sum() / ((seeds - 1) * (groups - 1))
    squares = [(groups * rows.var(ddof=1), seeds - 1), (seeds * columns.var(ddof=1), groups - 1)]
    terms = [(square, freedom) for square, freedom in squares if square > residual]  # no variance is negative
    terms.append(((1 - len(terms)) * residual, (seeds - 1) * (groups - 1)))
    variance = sum(square for square, _ in terms)
    if variance <= 0:
        return float(mean), float(mean)
    freedom = variance**2 / sum(square**2 / freedom for square, freedom in terms)
    reach = stats.t.ppf(0.975, max(freedom, 1)) * math.sqrt(variance / differences.size)
    return float(mean - reach), float(mean + reach)
