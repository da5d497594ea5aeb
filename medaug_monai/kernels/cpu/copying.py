"""Flips, quarter turns, whole-voxel shifts and crops: samplings that only move values."""

import numpy as np

from ..operations import Sampling
from .runtime import as_bits, kernel

_TILE = 32


@kernel
def _reverse_rows(source: np.ndarray, target: np.ndarray) -> None:
    last = np.uint64(source.shape[1] - 1)
    for row in range(source.shape[0]):
        for x in range(source.shape[1]):
            target[row, x] = source[row, last - np.uint64(x)]


def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """NumPy's copy, except where its innermost loop would run backwards or across memory."""
    if source.strides[-1] == -source.itemsize and target.flags.c_contiguous:
        forwards = source[..., ::-1]
        if not forwards.flags.c_contiguous:
            forwards = forwards.copy()
        rows = as_bits(forwards).reshape(-1, source.shape[-1])
        rows.flags.writeable = False
        _reverse_rows(rows, as_bits(target).reshape(rows.shape))
    elif abs(source.strides[-1]) > 64:
        for x in range(0, source.shape[-1], _TILE):
            target[..., x : x + _TILE] = source[..., x : x + _TILE]
    else:
        target[...] = source


def copy_voxels(array: np.ndarray, sampling: Sampling, fill: float) -> np.ndarray:
    """For a matrix that permutes and reverses axes, with whole offsets."""
    rows = sampling.matrix.astype(int).tolist()
    order, reads, writes = [0], [slice(None)], [slice(None)]
    for axis, size in enumerate(sampling.shape):
        source_axis = next(index for index, row in enumerate(rows) if row[axis])
        direction, offset = rows[source_axis][axis], rows[source_axis][-1]
        length = array.shape[source_axis + 1]
        if direction < 0:
            array, offset = np.flip(array, source_axis + 1), length - 1 - offset
        start = max(0, -offset)
        stop = max(start, min(size, length - offset))
        order.append(source_axis + 1)
        reads.append(slice(start + offset, stop + offset))
        writes.append(slice(start, stop))
    result = np.empty((len(array), *sampling.shape), array.dtype)
    for axis, inside in enumerate(writes[1:], 1):
        before = (slice(None),) * axis
        result[(*before, slice(inside.start))] = result[(*before, slice(inside.stop, None))] = fill
    target = result[tuple(writes)]
    if target.size:
        _copy(array.transpose(order)[tuple(reads)], target)
    return result
