"""Weighted means of two images."""

from collections.abc import Sequence

import numpy as np

from medaug_monai import kernel, working_type

from .fields import outer
from .intrinsics import stored

_RUN = 4096


@kernel
def _blend(values: np.ndarray, other: np.ndarray, rows: np.ndarray, columns: np.ndarray, result: np.ndarray) -> None:
    for channel in range(len(values)):
        for row in range(rows.size):
            run = slice(row * columns.size, (row + 1) * columns.size)
            own, others, target, weight = values[channel, run], other[channel, run], result[channel, run], rows[row]
            for i in range(own.size):
                value = rows.dtype.type(own[i])
                target[i] = stored(value + weight * columns[i] * (others[i] - value), result)


def blended(values: np.ndarray, other: np.ndarray, weight: float | Sequence[np.ndarray]) -> np.ndarray:
    """`values + weight * (other - values)`. The weight is a number, or the product of one profile along each axis."""
    real, shape, result = working_type(values.dtype), (len(values), -1), np.empty_like(values)
    if isinstance(weight, Sequence):
        rows, columns = weight[0].astype(real), outer(weight[1:]).astype(real).ravel()
    else:
        rows, columns = np.full(-(-values[0].size // _RUN), weight, real), np.ones(_RUN, real)
    other = np.ascontiguousarray(other, real if other.dtype.kind == "f" else values.dtype)
    _blend(values.reshape(shape), other.reshape(shape), rows, columns, result.reshape(shape))
    return result
