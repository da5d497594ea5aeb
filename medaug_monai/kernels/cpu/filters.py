"""Separable filters. All three passes run on one strip of one plane while it is in cache."""

from typing import Any

import numpy as np

from ..operations import Separable
from .memory import allocate
from .runtime import flat_input, helper, kernel, saturation_limits, share_out, working_type

u64 = np.uint64
_STRIP_VALUES = 1 << 14


@helper
def _neighbours(base: int, position: int, distance: int, size: int, stride: int, radius: int) -> tuple[Any, Any]:
    distance = distance if distance <= radius else 0  # a padding tap reads the centre, so it spreads no NaN
    return u64(base + max(position - distance, 0) * stride), u64(base + min(position + distance, size - 1) * stride)


@kernel
def _smooth(
    source: np.ndarray,
    base: int,
    position: int,
    size: int,
    stride: int,
    taps: np.ndarray,
    target: np.ndarray,
    to: int,
    count: int,
) -> None:
    """Filters `count` adjacent values across an axis of `size` and `stride`, four pairs of taps at a time.

    It adds up differences from the centre, which leaves a constant exactly as it was.
    """
    real = target.dtype.type
    centre, out, radius = u64(base + position * stride), u64(to), taps.size
    if radius == 0:
        for i in range(u64(count)):
            target[out + i] = source[centre + i]
    for k in range(0, radius, 4):
        a0, b0 = _neighbours(base, position, k + 1, size, stride, radius)
        a1, b1 = _neighbours(base, position, k + 2, size, stride, radius)
        a2, b2 = _neighbours(base, position, k + 3, size, stride, radius)
        a3, b3 = _neighbours(base, position, k + 4, size, stride, radius)
        last = radius - 1
        w0, w1, w2, w3 = taps[k], taps[min(k + 1, last)], taps[min(k + 2, last)], taps[min(k + 3, last)]
        for i in range(u64(count)):
            value = real(source[centre + i])
            twice = value + value
            target[out + i] = (
                (value if k == 0 else target[out + i])
                + w0 * (real(source[a0 + i]) + real(source[b0 + i]) - twice)
                + w1 * (real(source[a1 + i]) + real(source[b1 + i]) - twice)
                + w2 * (real(source[a2 + i]) + real(source[b2 + i]) - twice)
                + w3 * (real(source[a3 + i]) + real(source[b3 + i]) - twice)
            )


@kernel
def _convolve(
    source: np.ndarray,
    shape: Any,
    taps: Any,
    mix: Any,
    limits: Any,
    rows: int,
    result: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """A unit of work is a strip of `rows` rows in one plane of one channel."""
    depth, height, width = shape
    halo, pad = taps[1].size, taps[2].size
    wide, strips = width + 2 * pad, -(-height // rows)
    across_planes = np.empty((rows + 2 * halo) * width, taps[0].dtype)
    across_rows, along_rows = np.empty(rows * wide, taps[0].dtype), np.empty(rows * wide, taps[0].dtype)
    low, high = limits
    for unit in range(start, stop):
        plane, top = unit // strips, unit % strips * rows
        z, count = plane % depth, min(rows, height - top)
        above, below = max(top - halo, 0), min(top + count + halo, height)
        base = ((plane - z) * height + above) * width
        _smooth(source, base, z, depth, height * width, taps[0], across_planes, 0, (below - above) * width)
        for y in range(count):
            left = y * wide + pad
            _smooth(across_planes, 0, top + y - above, below - above, width, taps[1], across_rows, left, width)
            for k in range(pad):
                across_rows[u64(left - 1 - k)] = across_rows[u64(left)]
                across_rows[u64(left + width + k)] = across_rows[u64(left + width - 1)]
        _smooth(across_rows, 0, pad, 2 * pad + 1, 1, taps[2], along_rows, 0, count * wide - 2 * pad)
        for y in range(count):
            line, at = u64(y * wide), u64((plane * height + top + y) * width)
            for x in range(u64(width)):
                value = along_rows[line + x]
                if mix != 1:
                    original = type(mix)(source[at + x])
                    value = original + mix * (value - original)
                if high < np.inf:
                    value = np.rint(min(max(value, low), high))
                result[at + x] = value


def convolve(array: np.ndarray, separable: Separable) -> np.ndarray:
    real = working_type(array.dtype)
    shape = (1, *array.shape[1:])[-3:]
    taps = tuple(np.array(weights, real) for weights in [(), *separable.taps_within(array.shape[1:])][-3:])
    rows = min(shape[1], max(_STRIP_VALUES // shape[2], 8 * len(taps[1]), 1))
    limits = tuple(map(real, saturation_limits(array.dtype)))
    result = allocate(array.shape, array.dtype)
    arguments = flat_input(np.ascontiguousarray(array)), shape, taps, real(separable.mix), limits, rows, result.ravel()
    strips = len(array) * shape[0] * -(-shape[1] // rows)
    share_out(lambda start, stop: _convolve(*arguments, start, stop), strips, array.size)
    return result
