"""Linear and nearest-neighbour resampling.

The output goes in tiles, so that the source's cache lines serve the next rows too. A tile's voxels are located once,
and then fetched for each channel.
"""

import math
from itertools import pairwise

import numpy as np

from ...errors import InputError
from ..operations import BOUNDLESS, MOST_VOXELS, Sampling
from .copying import contiguous, copy_voxels
from .lanes import Array, Value, Variable, Whole, floor, maximum, minimum, ramp, rint, steps, traced, where
from .memory import allocate
from .runtime import as_bits, share_out, working_type

_LANES, _ROWS, _COLUMNS = 8, 16, 128
_AHEAD = 6  # planes, or rows past the tile: the processor foresees no reads along a slanted line
_NO_OFFSETS = np.empty((0, 0, 0, 0), np.float32)


def _lattice_rows(offsets: Array, indices: list[Value], spacing: list[Value]) -> list[tuple[Value, Value]]:
    """Those around an output row, each as its place in `offsets[axis]` and its weight."""
    rows = [(Value.of(0), Value.of(1, np.float32))]
    for axis in range(-len(spacing), 0):
        node, last, stride = indices[axis] / spacing[axis], offsets.shape[axis - 1] - 1, offsets.strides[axis - 1]
        before = minimum(node.astype(np.int64), last)
        share = (node - before).astype(np.float32)
        sides = (before, 1 - share), (minimum(before + 1, last), share)
        rows = [(at + side * stride, weight * part) for at, weight in rows for side, part in sides]
    return rows


def _reflected(point: Value, size: Value) -> Value:
    period = 2 * size
    point -= period * floor((point + 0.5) * (1 / period.astype(np.float32)))
    return minimum(point, period - 1 - point)


def _interpolated(source: Array, places: list[Value], strides: list[Value], shares: list[Value]) -> Value:
    if len(shares) == 1:
        one, other = (side.astype(shares[0].dtype) for side in source.gather_pairs(places))
    else:
        one, other = (_interpolated(side, places, strides[1:], shares[1:]) for side in (source, source + strides[0]))
    return one + shares[0] * (other - one)


class _Tile:
    """Where in `source` some output voxels read: each one's first voxel, and its share of the next along each axis."""

    def __init__(self, source: Array, sizes: list[Value], nearest: bool) -> None:
        self._source, self._sizes, room = source, sizes, _ROWS * _COLUMNS
        pairs = zip(self._sizes[:-1], source.strides[1:], strict=False)
        self.strides = [*(where(size > 1, stride, 0) for size, stride in pairs), Value.of(1)]
        self._places, self._inside = source.scratch(room, np.uint32), source.scratch(room, np.int32)
        self._shares = [] if nearest else [source.scratch(room, np.float32) for _ in self._sizes]

    def locate(self, at: Value, points: list[Value], margins: list[Value]) -> None:
        """Clamps any point, NaN too, into the source."""
        place, inside = Value.of(0, np.int32, _LANES), Value.of(True, bool, _LANES)
        for axis, (point, size, margin) in enumerate(zip(points, self._sizes, margins, strict=True)):
            inside &= (point >= 0 - margin) & (point < size - 1 + margin)
            point = minimum(maximum(point, 0), size - 1)
            if self._shares:
                index = minimum(point.astype(np.int32), maximum(size - 2, 0))
                self._shares[axis].store(at, point - index)
            else:
                index = minimum((point + 0.5).astype(np.int32), size - 1)
            place += index * self.strides[axis]
        self._places.store(at, place)
        self._inside.store(at, where(inside, Value.of(-1, np.int32), 0))

    def fetch(self, at: Value, channel: Value, fill: Value, ahead: Value) -> Value:
        voxels, places = self._source[channel], [(self._places + at).load(lane) for lane in range(_LANES)]
        for place in places[:: _LANES // 2]:
            (voxels + ahead).prefetch(place)
        if self._shares:
            shares = [share.load(at, _LANES).astype(fill.dtype) for share in self._shares]
            value = _interpolated(voxels, places, self.strides, shares)
            value = value if voxels.dtype.kind == "f" else rint(value)
        else:
            value = voxels.gather(places)
        return where(self._inside.load(at, _LANES) < 0, value, fill)


@traced
def _resample(
    nearest: bool,
    displaces: bool,
    reflects: bool,
    /,
    source: Array,
    sizes: list[Whole],
    matrix: Array,
    margins: list[Value],
    offsets: Array,
    spacing: list[Value],
    fill: Array,
    result: Array,
    start: Whole,
    stop: Whole,
) -> None:
    """A unit of work is a band of rows in one plane, and the planes count fastest. A picture is one plane."""
    axes, (depth, height, width) = len(margins), [Value.of(1), *result.shape[1:]][-3:]
    rows = [[Value.of(0, float), *(matrix[axis][column] for column in range(axes + 1))][-4:] for axis in range(axes)]
    tile, padding = _Tile(source, sizes, nearest), fill[0]
    onwards = [row[0] * _AHEAD if axes == 3 else row[1] * (_ROWS + _AHEAD) for row in rows]
    ahead = Value.of(sum(way.astype(np.int64) * stride for way, stride in zip(onwards, tile.strides, strict=True)))
    for unit in steps(start, stop):
        z, top = unit % depth, unit // depth * _ROWS
        bottom = minimum(top + _ROWS, height)
        for left in steps(0, width, _COLUMNS):
            count, at = minimum(width - left, _COLUMNS), Variable(Value.of(0))
            for y in steps(top, bottom):
                origins = [row[0] * z + row[1] * y + row[2] * left + row[3] for row in rows]
                around = _lattice_rows(offsets, [z, y], spacing) if displaces else []
                for x in steps(0, count, _LANES):
                    along = (ramp(_LANES, np.int32) + x).astype(np.float32)
                    points = [along * row[2] + origin for row, origin in zip(rows, origins, strict=True)]
                    for axis in range(axes):
                        for place, weight in around:
                            points[axis] += weight * offsets[axis].load(place + left + x, _LANES)
                    if reflects:
                        points = list(map(_reflected, points, sizes, strict=True))
                    tile.locate(at.value, points, margins)
                    at.value += _LANES
            for channel in steps(0, source.shape[0]):
                at.value = Value.of(0)
                for y in steps(top, bottom):
                    line = result[channel] + ((z * height + y) * width + left)
                    for x in steps(0, count, _LANES):
                        line.store(x, tile.fetch(at.value, channel, padding, ahead), count - x)
                        at.value += _LANES


def _padded(offsets: np.ndarray | None) -> np.ndarray:
    """Shaped (axes, planes, rows, columns), with whole vectors in each row."""
    if offsets is None:
        return _NO_OFFSETS
    if spare := -offsets.shape[-1] % _LANES:
        offsets = np.concatenate([offsets, np.zeros_like(offsets, shape=(*offsets.shape[:-1], spare))], -1)
    return np.ascontiguousarray(offsets if offsets.ndim == 4 else offsets[:, None], np.float32)


def _readable(array: np.ndarray) -> np.ndarray:
    """Itself if it is contiguous or a plain crop, else a copy."""
    if array.flags.c_contiguous:
        return array
    is_crop = array.flags.aligned and array.strides[-1] == array.itemsize
    return (
        array if is_crop and all(one >= other > 0 for one, other in pairwise(array.strides[1:])) else contiguous(array)
    )


def _warp_thin(array: np.ndarray, sampling: Sampling, fill: float, nearest: bool) -> np.ndarray:
    """Rows shorter than a vector would waste it, so the last axis goes first, and back again afterwards."""
    matrix, margin, offsets, steps = sampling.matrix[:, [2, 0, 1, 3]], sampling.margin, sampling.offsets, sampling.steps
    depth, height, width = sampling.shape
    if array.shape[3] == 1:  # then the source's goes first too, for nothing
        array, matrix, margin = np.moveaxis(array, 3, 1), np.roll(matrix, 1, 0), np.roll(np.resize(margin, 3), 1)
        offsets = None if offsets is None else np.roll(offsets, 1, 0)
    if offsets is not None:  # the new last axis needs a node at every voxel
        nodes = np.array([[0, 1, 0, 0], [0, 0, 1 / steps[1], 0], [1, 0, 0, 0]], float)
        lattice = Sampling(nodes, (width, offsets.shape[1], height), margin=BOUNDLESS)
        offsets, steps = warp(np.asarray(offsets, np.float32), lattice, 0, nearest=False), (1, steps[0], 1)
    turned = Sampling(matrix, (width, depth, height), offsets, steps, margin, sampling.reflects)
    return contiguous(np.moveaxis(warp(array, turned, fill, nearest), 1, 3))


def warp(array: np.ndarray, sampling: Sampling, fill: float, nearest: bool) -> np.ndarray:
    """Reads a cropped view in place, so the work follows the output's size and not the source's."""
    if sampling.ways:
        return copy_voxels(array, sampling.shape, sampling.ways, fill)
    shape, axes, offsets = sampling.shape, len(sampling.shape), sampling.offsets
    if offsets is not None and (offsets.ndim != axes + 1 or offsets.shape[::axes] != (axes, shape[-1])):
        raise ValueError(f"offsets shaped {offsets.shape} do not fit an output of {shape}")
    if sampling.matrix.shape != (axes, array.ndim) or array.ndim != axes + 1:
        raise ValueError(f"a matrix shaped {sampling.matrix.shape} does not take {array.shape} to {shape}")
    if not sampling.is_finite:
        raise InputError("the geometry holds a number that is not finite")
    if axes == 3 and shape[2] < _LANES <= shape[1]:
        return _warp_thin(array, sampling, fill, nearest)
    # Pairs of voxels are loaded together, so a lone column needs a neighbour in memory.
    source = _readable(array) if nearest or array.shape[-1] > 1 else np.repeat(array, 2, -1)
    if source.strides[1] * source.shape[1] > MOST_VOXELS * source.itemsize:
        raise InputError(f"an image of {array.shape[1:]} is past the limit of {MOST_VOXELS:,} voxels a channel")
    target = result = allocate((len(array), *shape), array.dtype)
    padding = np.array([fill], array.dtype if nearest else working_type(array.dtype))
    if nearest:
        source, padding, target = as_bits(source), as_bits(padding), as_bits(result)
    margins = tuple(sampling.margin.tolist()) if isinstance(sampling.margin, np.ndarray) else (sampling.margin,) * axes
    spacing = sampling.steps[:-1] if offsets is not None else (1,) * (axes - 1)
    run = _resample(nearest, offsets is not None, sampling.reflects)
    bands, matrix = math.prod(shape[:-2]) * -(-shape[-2] // _ROWS), np.asarray(sampling.matrix, float)
    geometry = array.shape[1:], matrix, margins, _padded(offsets), spacing
    share_out(run, bands, result.size, source, *geometry, padding, target)
    return result
