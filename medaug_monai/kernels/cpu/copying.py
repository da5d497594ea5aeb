"""Flips, quarter turns, whole-voxel shifts and crops: samplings that only move values."""

import numpy as np

from .lanes import Array, Value, Whole, minimum, steps, traced, when
from .memory import allocate
from .runtime import as_bits, share_out

_VECTOR_BYTES, _TILE, _ROWS_AHEAD = 32, 16, 6


@traced
def _copy(source: Array, target: Array, start: Whole, stop: Whole) -> None:
    """A unit of work is one plane of one channel."""
    if len(source.shape) == 3:
        source, target = source.with_second_axis(), target.with_second_axis()
    _, depth, height, width = source.shape
    step, lanes = source.strides[3], _VECTOR_BYTES // source.dtype.itemsize
    for unit in steps(start, stop):
        plane, into = source[unit // depth][unit % depth], target[unit // depth][unit % depth]
        for direction in (1, -1):
            with when((step == direction) & (width >= lanes)):
                for y in steps(0, height):
                    for along in steps(0, width, lanes):
                        x = minimum(along, width - lanes)  # the last vector overlaps the one before
                        at = x if direction > 0 else Value.of(1 - lanes) - x
                        plane[y + _ROWS_AHEAD].prefetch(at)  # the processor foresees only reads in one direction
                        into[y].store(x, plane[y].load(at, lanes).pick(range(lanes)[::direction]))
        with when((step * step != 1) | (width < lanes)):
            for left in steps(0, width, _TILE):  # a few columns at a time, so that cache lines serve the next rows too
                for y in steps(0, height):
                    for x in steps(left, minimum(left + _TILE, width)):
                        into[y].store(x, plane[y][x])


def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """`target[...] = source`, several times faster where the source's axes are reversed or reordered.

    Both are channel-first, and the target's rows are contiguous.
    """
    if target.shape != source.shape or target.dtype != source.dtype:
        raise ValueError(f"cannot copy {source.dtype} {source.shape} into {target.dtype} {target.shape}")
    planes = len(source) * (source.shape[1] if source.ndim == 4 else 1)
    source = as_bits(source if source.flags.aligned else source.copy())
    share_out(_copy(), planes, target.nbytes // 8, source, as_bits(target))


def copy_voxels(array: np.ndarray, shape: tuple[int, ...], ways: list[tuple[int, int, int]], fill: float) -> np.ndarray:
    """Follows a sampling's `ways`."""
    target = result = allocate((len(array), *shape), array.dtype)
    order, cuts = [0], [slice(None)]
    for axis, (size, (source_axis, direction, offset)) in enumerate(zip(shape, ways, strict=True), 1):
        length = array.shape[source_axis + 1]
        first = -offset if direction > 0 else offset - length + 1  # the first output index that is inside
        start, stop = max(first, 0), min(first + length, size)
        if start >= stop:
            result[...] = fill
            return result
        if start > 0 or stop < size:
            before = (slice(None),) * axis
            target[*before, :start] = target[*before, stop:] = fill
            target = target[*before, start:stop]
        end = offset + direction * stop
        order.append(source_axis + 1)
        cuts.append(slice(offset + direction * start, end if end >= 0 else None, direction))
    copy_into(target, array.transpose(order)[*cuts])
    return result
