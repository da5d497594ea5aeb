"""Minimum, maximum and mean, or each channel's mean and variance, in one read."""

import math
from operator import add

import numpy as np

from ..operations import Moments, Statistics
from .lanes import Array, Value, Variable, Whole, fold, maximum, minimum, steps, traced
from .runtime import share_out, working_type

_BLOCK = 1 << 16  # fixed, so that the mean's rounding does not depend on the number of threads


@traced
def _measure(values: Array, results: Array, start: Whole, stop: Whole) -> None:
    real, lanes = working_type(values.dtype), 32
    for block in steps(start, stop):
        part, count = values + block * _BLOCK, minimum(values.shape[0] - block * _BLOCK, _BLOCK)
        first = part.load(0)
        low, high = (Variable(Value.of(first, values.dtype, lanes)) for _ in range(2))
        total, whole = Variable(Value.of(0, real, lanes)), count - count % lanes
        for at in steps(0, whole, lanes):
            value = part.load(at, lanes)
            low.value, high.value = minimum(low.value, value), maximum(high.value, value)
            total.value += value.astype(real) - first  # keeps a constant's mean exact, and float32 sums small
        rest = Variable(fold(add, total.value.astype(float)))
        for at in steps(whole, count):
            value = part.load(at)
            low.value, high.value = minimum(low.value, value), maximum(high.value, value)
            rest.value += value.astype(float) - first
        figures = fold(minimum, low.value), fold(maximum, high.value), first.astype(float) * count + rest.value
        for row, figure in enumerate(figures):
            results[row].store(block, figure)


def statistics(array: np.ndarray) -> Statistics:
    values = array.ravel("K")
    results = np.empty((3, blocks := -(-values.size // _BLOCK)))
    share_out(_measure(), blocks, values.size // 4, values, results)
    lows, highs, sums = results.tolist()
    if math.isfinite(total := sum(sums)):
        return Statistics(min(lows), max(highs), total / values.size)
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Statistics(0.0, 0.0, 0.0)
    return Statistics(float(finite.min()), float(finite.max()), float(finite.mean(dtype=np.float64)))


@traced
def _add_up(volume: Array, results: Array, start: Whole, stop: Whole) -> None:
    """For each plane of each channel: its non-zero values' count, sum and sum of squares."""
    (_, depth, height, width), lanes = volume.shape, 8
    for unit in steps(start, stop):
        totals = [Variable(Value.of(0, float, lanes)) for _ in range(3)]
        for y in steps(0, height):
            for at in steps(0, width, lanes):
                value = volume[unit // depth][unit % depth][y].load(at, lanes, width - at).astype(float)
                for total, term in zip(totals, [(value != 0).astype(float), value, value * value], strict=True):
                    total.value += term
        for row, total in enumerate(totals):
            results[row].store(unit, fold(add, total.value))


def moments(array: np.ndarray, nonzero: bool) -> Moments:
    """Reads a cropped or flipped view in place, and forwards, which the processor foresees."""
    volume = array if array.ndim == 4 else array[:, None]
    volume = volume[:, *(slice(None, None, -1 if stride < 0 else 1) for stride in volume.strides[1:])]
    if volume.strides[3] != volume.itemsize or not volume.flags.aligned:
        volume = volume.copy()
    results = np.empty((3, planes := len(volume) * volume.shape[1]))
    share_out(_add_up(), planes, volume.size // 4, volume, results)
    counts, sums, squares = results.reshape(3, len(volume), -1).sum(2)
    return Moments.from_sums(counts if nonzero else np.full(len(volume), volume[0].size), sums, squares)
