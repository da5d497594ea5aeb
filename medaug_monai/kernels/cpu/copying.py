"""Flips, quarter turns, whole-voxel shifts and crops: samplings that only move values."""

import numpy as np

from .lanes import Array, Whole, minimum, steps, traced, when
from .memory import allocate
from .runtime import as_bits, share_out

_VECTOR_BYTES, _TILE, _ROWS_AHEAD = 32, 16, 6


def _copy_rows(plane: Array, into: Array, lanes: int, direction: int) -> None:
    height, width = plane.shape
    for y in steps(0, height):
        for along in steps(0, width, lanes):
            x = minimum(along, width - lanes)  # the last vector overlaps the one before
            at = x if direction > 0 else 1 - lanes - x
            plane[y + _ROWS_AHEAD].prefetch(at)  # the processor foresees only reads in one direction
            into[y].store(x, plane[y].load(at, lanes).pick(range(lanes)[::direction]))


@traced
def _copy(source: Array, target: Array, start: Whole, stop: Whole) -> None:
    """A unit of work is one plane of one channel."""
    (_, depth, height, width), step = source.shape, source.strides[3]
    widest = _VECTOR_BYTES // source.dtype.itemsize
    for unit in steps(start, stop):
        plane, into = source[unit // depth][unit % depth], target[unit // depth][unit % depth]
        for lanes in sorted({4, min(widest, 16), widest}):
            is_widest = width >= lanes if lanes == widest else (width >= lanes) & (width < min(4 * lanes, widest))
            for direction in (1, -1):
                with when(is_widest & (step == direction)):
                    _copy_rows(plane, into, lanes, direction)
        with when((step * step != 1) | (width < 4)):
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
    pair = as_bits(source if source.flags.aligned else source.copy()), as_bits(target)
    if source.ndim == 3:
        pair = pair[0][:, None], pair[1][:, None]
    elif source.shape[3] == 1 and target.strides[2] == target.itemsize:
        pair = pair[0][:, None, ..., 0], pair[1][:, None, ..., 0]
    elif abs(source.strides[1]) < abs(source.strides[2]):  # a tile's rows should lie together in the source
        pair = pair[0].swapaxes(1, 2), pair[1].swapaxes(1, 2)
    share_out(_copy(), len(source) * pair[0].shape[1], target.nbytes // 8, *pair)


def contiguous(array: np.ndarray) -> np.ndarray:
    """As `np.ascontiguousarray`, for a channel-first 2D or 3D array, and faster where its axes are reordered."""
    if array.flags.c_contiguous:
        return array
    copy_into(result := allocate(array.shape, array.dtype), array)
    return result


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
