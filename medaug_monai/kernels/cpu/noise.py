"""Each kind of noise, on a vector of values."""

from typing import NamedTuple

import numpy as np

from .lanes import Array, Value, Variable, floor, maximum, minimum, ramp, sqrt, steps, when, where
from .series import exp2, normal_quantile, rarity


class Draw(NamedTuple):
    """Each voxel's own value strictly between -1 and 1, and the standard normal value of the same rank."""

    uniform: Value
    normal: Value


def _scramble(bits: Value) -> Value:
    bits = (bits ^ bits >> 16) * 0x21F0AAAD
    return (bits ^ bits >> 15) * 0x735A2D97


class Field:
    """The draws of up to `room` voxels, from a hash of their indices and two `keys`.

    They are made in short loops: one long one would wait on its own chain of results. LLVM drops an unused field.
    """

    def __init__(self, keys: Array, first: Value, count: Value, room: int, lanes: int) -> None:
        self._uniform, self._rarity, self._lanes = keys.scratch(room, np.float32), keys.scratch(room, np.float32), lanes
        key, second_key = keys[0], keys[1]
        for at in steps(0, count, lanes):
            bits = _scramble(_scramble(ramp(lanes, np.uint32) + (first + at + key)) ^ second_key)
            self._uniform.store(at, (bits.view(np.int32) >> 8 | 1).astype(np.float32) * 2.0**-23)
        for at in steps(0, count, lanes):
            self._rarity.store(at, rarity(self._uniform.load(at, lanes)))

    def __getitem__(self, at: Value) -> Draw:
        uniform = self._uniform.load(at, self._lanes)
        return Draw(uniform, normal_quantile(uniform, self._rarity.load(at, self._lanes)))


def gaussian(values: Value, draws: list[Draw], strength: Value, low: Value, span: Value) -> Value:
    return values + draws[0].normal.astype(values.dtype) * (strength * span)


def speckle(values: Value, draws: list[Draw], strength: Value, low: Value, span: Value) -> Value:
    return values + (values - low) * strength * draws[0].normal


def rician(values: Value, draws: list[Draw], strength: Value, low: Value, span: Value) -> Value:
    signal = maximum((values - low) / span, 0)
    real, imaginary = signal + draws[0].normal * strength, draws[1].normal * strength
    return values + (sqrt(real * real + imaginary * imaginary) - signal) * span


def salt_and_pepper(values: Value, draws: list[Draw], strength: Value, low: Value, span: Value) -> Value:
    uniform = draws[0].uniform
    return where(abs(uniform) < strength, where(uniform > 0, low + span, low), values)


def poisson(values: Value, draws: list[Draw], strength: Value, low: Value, span: Value) -> Value:
    """Inverts the distribution: by summing it below a mean of 8, and above by its Cornish-Fisher expansion."""
    photon, uniform = span * strength * strength, draws[0].uniform
    mean = maximum(((values - low) / photon).astype(np.float32), 0)
    z, root, are_few = draws[0].normal, sqrt(maximum(mean, 8)), mean < 8
    many = floor(mean + root * z + (2 + z * z) * (1 / 6 - z / (72 * root)))
    counts = Variable(where(are_few, 0, maximum(many, 0)))
    with when(are_few.any()):
        left = Variable(where(are_few, 0.5 + 0.5 * uniform, 0))  # the probability still to add up
        term = Variable(exp2(-1.442695 * minimum(mean, 8)))
        for count in steps(1, 25):
            left.value -= term.value
            goes_on = left.value > 0
            counts.value += where(goes_on, Value.of(1, np.float32), 0)
            term.value = where(goes_on, term.value * (mean * (1 / count.astype(np.float32))), 0)
    return values + (counts.value - mean).astype(values.dtype) * photon
