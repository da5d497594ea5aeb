"""Separable filters. All three passes run on strips of rows while they are in cache."""

from typing import Any

import numpy as np

from ..operations import Separable
from .copying import contiguous
from .lanes import Array, Value, Variable, Whole, maximum, minimum, steps, storable, sweep, traced, when, where
from .memory import allocate
from .runtime import share_out, working_type

_STRIP_VALUES, _WIDE, _NARROW = 4096, 32, 8
_NO_TAPS = np.empty(0)


def _smoothed(array: Array, lanes: int | None, taps: Array, index: Any = 0, size: Any = None, mask: Any = -1) -> Value:
    """Across the first axis of `array` at `index`, with the ends of `size` repeated. `mask` wraps the indices.

    Adding up differences from the centre leaves a constant exactly as it was.
    """

    def load(at: Value) -> Value:
        return array.load((at & mask) * array.strides[0], lanes).astype(taps.dtype)

    centre = load(Value.of(index))
    total, twice = Variable(centre), centre + centre
    for distance in steps(1, taps.shape[0] + 1):
        before, after = index - distance, index + distance
        if size is not None:
            before, after = maximum(before, 0), minimum(after, size - 1)
        total.value += (load(before) + load(after) - twice) * taps[distance - 1]
    return total.value


def _smooth_plane(plane: Array, top: Value, count: Value, taps: list[Array], lines: Array, target: Array) -> None:
    """`count` rows from `top`, along both axes. `lines` has room for them, with their ends repeated outwards."""
    (height, width), pad = plane.shape, taps[1].shape[0]
    for y in steps(0, count):
        line = lines[y] + (pad + _NARROW)
        for at, lanes in sweep(width, _WIDE, _NARROW):
            line.store(at, _smoothed(plane + at, lanes, taps[0], top + y, height))
        first, last = (Value.of(line.load(end), line.dtype, _NARROW) for end in (0, width - 1))
        for at in steps(0, pad, _NARROW):
            line.store(0 - at - _NARROW, first)
            line.store(width + at, last)
    for y in steps(0, count):
        for at, lanes in sweep(width, _WIDE, _NARROW):
            target.store(y * width + at, _smoothed(lines[y] + (pad + _NARROW + at), lanes, taps[1]))


@traced
def _convolve(
    source: Array,
    plane_taps: Array,
    row_taps: Array,
    column_taps: Array,
    mix: Value,
    result: Array,
    lines: Array,
    ring: Array,
    start: Whole,
    stop: Whole,
) -> None:
    """A unit of work is a strip of one plane of one channel, with as many rows as `lines`. The planes count fastest.

    `ring` keeps the strips of the planes within reach, smoothed along their own axes. Their number is a power of two.
    """
    (_, depth, height, width), rows, reach = source.shape, lines.shape[0], plane_taps.shape[0]
    strips, ready = (height + rows - 1) // rows, Variable(Value.of(0))
    for unit in steps(start, stop):
        channel, top, z = unit // depth // strips, unit // depth % strips * rows, unit % depth
        count = minimum(rows, height - top)
        first = where((unit == start) | (z == 0), maximum(z - reach, 0), ready.value)
        ready.value = minimum(z + reach + 1, depth)
        for plane in steps(first, ready.value):
            slot = ring[plane & (ring.shape[0] - 1)]
            _smooth_plane(source[channel][plane], top, count, [row_taps, column_taps], lines, slot)
        for at, lanes in sweep(count * width, _WIDE, _NARROW):
            mixed = Variable(_smoothed(ring + at, lanes, plane_taps, z, depth, ring.shape[0] - 1))
            with when(mix != 1):
                original = source[channel][z][top].load(at, lanes).astype(ring.dtype)
                mixed.value = original + (mixed.value - original) * mix
            result[channel][z][top].store(at, storable(mixed.value, result.dtype))


def convolve(array: np.ndarray, separable: Separable) -> np.ndarray:
    if array.ndim == 4 and array.shape[3] < 2 * _NARROW <= array.shape[2]:  # short rows would waste the vectors
        turned = Separable((separable.taps[2], *separable.taps[:2]), separable.mix)
        return contiguous(np.moveaxis(convolve(np.moveaxis(array, 3, 1), turned), 1, 3))
    real, result = working_type(array.dtype), allocate(array.shape, array.dtype)
    shape, weights = list(array.shape), separable.taps_within(array.shape[1:])
    if array.ndim == 3:  # a picture's rows count as planes, so that each is converted once and waits in the ring
        shape.insert(2, 1)
        weights.insert(1, _NO_TAPS)
    (channels, depth, height, width), taps = shape, [np.array(one, real) for one in weights]
    rows, slots = min(-(-_STRIP_VALUES // width), height), 1 << min(2 * len(taps[0]), depth - 1).bit_length()
    arguments = contiguous(array).reshape(shape), *taps, separable.mix, result.reshape(shape)

    def work(start: int, stop: int) -> None:
        lines = np.empty((rows, width + 2 * (len(taps[2]) + _NARROW)), real)
        ring = np.empty((slots, rows * width + 16), real)  # with a spare cache line, slots share no cache set
        _convolve()(*arguments, lines, ring, start, stop)

    share_out(work, channels * depth * -(-height // rows), array.size)
    return result
