"""Each kind of noise, on a vector of values. `draw(field)` gives each voxel's own value strictly between -1 and 1."""

from collections.abc import Callable

import numpy as np

from .lanes import Value, Variable, floor, maximum, minimum, sqrt, steps, when, where
from .series import exp2, normal_quantile

Draw = Callable[[int], Value]


def _scramble(bits: Value) -> Value:
    bits = (bits ^ bits >> 16) * 0x21F0AAAD
    return (bits ^ bits >> 15) * 0x735A2D97


def signed_uniform(index: Value, keys: list[Value], field: int) -> Value:
    """From a hash of the voxel's index. Each field has two of the keys."""
    bits = _scramble(_scramble(index + keys[2 * field]) ^ keys[2 * field + 1])
    return (bits.view(np.int32) >> 8 | 1).astype(np.float32) * 2.0**-23


def gaussian(values: Value, draw: Draw, strength: Value, low: Value, span: Value) -> Value:
    return values + normal_quantile(draw(0)).astype(values.dtype) * (strength * span)


def speckle(values: Value, draw: Draw, strength: Value, low: Value, span: Value) -> Value:
    return values + (values - low) * strength * normal_quantile(draw(0))


def rician(values: Value, draw: Draw, strength: Value, low: Value, span: Value) -> Value:
    signal = maximum((values - low) / span, 0)
    real, imaginary = signal + normal_quantile(draw(0)) * strength, normal_quantile(draw(1)) * strength
    return values + (sqrt(real * real + imaginary * imaginary) - signal) * span


def salt_and_pepper(values: Value, draw: Draw, strength: Value, low: Value, span: Value) -> Value:
    uniform = draw(0)
    return where(abs(uniform) < strength, where(uniform > 0, low + span, low), values)


def poisson(values: Value, draw: Draw, strength: Value, low: Value, span: Value) -> Value:
    """Inverts the distribution: by summing it below a mean of 8, and above by its Cornish-Fisher expansion."""
    photon, uniform = span * strength * strength, draw(0)
    mean = maximum(((values - low) / photon).astype(np.float32), 0)
    z, root, are_few = normal_quantile(uniform), sqrt(maximum(mean, 8)), mean < 8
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
