"""Weighted means of voxels along one axis."""

import math
from typing import Any

import numpy as np

from medaug_monai import kernel, working_type

from ..intrinsics import stored

_CHUNK = 1024
_MOST_DIAGONALS_A_TAP = 6  # past this, reading the last axis voxel by voxel is faster than by vectors

Taps = tuple[np.ndarray, np.ndarray]  # indices and weights, each shaped (taps, positions)


@kernel
def _mix_rows(source: np.ndarray, indices: np.ndarray, weights: np.ndarray, result: np.ndarray) -> None:
    """Two taps at a time beside the first. The last pass writes the result."""
    real, last, total = weights.dtype.type, len(indices) - 1, np.empty(_CHUNK, weights.dtype)
    for block in range(len(source)):
        for row in range(result.shape[1]):
            for start in range(0, source.shape[2], _CHUNK):
                base, target = source[block, indices[0, row], start : start + _CHUNK], result[block, row, start:]
                for tap in range(1, last + 1, 2):
                    p, q = weights[tap, row], weights[tap + 1, row] if tap < last else real(0)
                    one = source[block, indices[tap if p else 0, row], start:]  # no weight, so no NaN from it
                    other = source[block, indices[tap + 1 if q else 0, row], start:]
                    for i in range(base.size):
                        own = real(base[i])
                        value = (total[i] if tap > 1 else own) + p * (one[i] - own) + q * (other[i] - own)
                        if tap + 1 < last:
                            total[i] = value
                        else:
                            target[i] = stored(value, result)


@kernel
def _mix_voxels(source: np.ndarray, indices: np.ndarray, weights: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(source)):
        for i in range(result.shape[1]):
            own = total = weights.dtype.type(source[row, indices[0, i]])
            for tap in range(1, len(indices)):
                total += weights[tap, i] * (source[row, indices[tap, i]] - own) if weights[tap, i] else 0
            result[row, i] = stored(total, result)


@kernel
def _mix_diagonals(source: np.ndarray, size: int, offsets: np.ndarray, weights: np.ndarray, result: np.ndarray) -> None:
    """Flat, two diagonals at a time. `weights` covers whole rows of `size`, and is 0 where an offset leaves the row."""
    real, run = weights.dtype.type, weights.shape[1]
    padded, total = np.zeros(run + 2 * size, real), np.empty(run, real)
    rows, zero = padded[size:], real(0)
    for start in range(0, source.size, run):
        part, target = source[start : start + run], result[start:]
        for i in range(part.size):
            rows[i] = total[i] = part[i]
        for k in range(0, len(offsets), 2):
            one, other = padded[size + offsets[k] :], padded[size + offsets[k + 1] :]
            for i in range(part.size):
                p, q, own = weights[k, i], weights[k + 1, i], rows[i]
                a, b = p * (one[i] - own), q * (other[i] - own)
                total[i] += (a if p != zero else zero) + (b if q != zero else zero)
        for i in range(part.size):
            target[i] = stored(total[i], result)


@kernel
def _diagonals(indices: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The same means as offsets with a weight for each position: an even number, or none if over `most`."""
    size = indices.shape[1]
    slots, offsets, count = np.full(2 * size, -1), np.zeros(most + 1, np.int64), 0
    bands = np.zeros((most + 1, size * -(-_CHUNK // 2 // size)), weights.dtype)
    for tap in range(len(indices)):
        for i in range(size):
            offset = np.int64(indices[tap, i]) - i
            if offset and weights[tap, i]:
                if slots[offset] < 0:
                    if count == most:
                        return offsets[:0], bands[:0]
                    slots[offset], offsets[count], count = count, offset, count + 1
                for at in range(i, bands.shape[1], size):
                    bands[slots[offset], at] += weights[tap, i]
    count = max(count + count % 2, 2)
    return offsets[:count], bands[:count]


def mixed_along(values: np.ndarray, axis: int, *stages: Taps, dtype: Any = None) -> np.ndarray:
    """In each stage, position `i` of spatial `axis` becomes the mean of `indices[:, i]`, weighted by `weights[:, i]`.

    A stage has at least two taps, whose weights add up to 1. A constant stays exactly as it was. The result has
    `dtype`, or by default that of `values`.
    """
    real, dtype = working_type(values.dtype), dtype or values.dtype
    before, size, after = values.shape[: axis + 1], values.shape[axis + 1], values.shape[axis + 2 :]
    is_last = math.prod(after) == 1
    if is_last and stages[-1][0].shape[1] == size:
        indices, weights = stages[0]
        for picks, shares in stages[1:]:
            indices, weights = indices[:, picks].reshape(-1, size), (weights[:, picks] * shares).reshape(-1, size)
        most = min(_MOST_DIAGONALS_A_TAP * len(indices), 2 * size, 64)
        offsets, bands = _diagonals(np.ascontiguousarray(indices), np.ascontiguousarray(weights, real), most)
        if offsets.size:
            result = np.empty(values.shape, dtype)
            _mix_diagonals(values.ravel(), size, offsets, bands, result.ravel())
            return result
    for stage, (indices, weights) in enumerate(stages, 1):
        result = np.empty((*before, indices.shape[1], *after), dtype if stage == len(stages) else real)
        mix, shape = (_mix_voxels, ()) if is_last else (_mix_rows, (math.prod(after),))
        source, target = (array.reshape(math.prod(before), -1, *shape) for array in (values, result))
        mix(source, indices, weights.astype(real), target)
        values = result
    return values
