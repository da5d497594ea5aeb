"""The point-wise operations that draw nothing, on a vector of values."""

import numpy as np

from .lanes import Value, floor, maximum, minimum, rint, where
from .series import exp2, log2


def linear(values: Value, scale: Value, offset: Value) -> Value:
    return values * scale + offset


def linear_but_zeros(values: Value, scale: Value, offset: Value) -> Value:
    return where(values != 0, linear(values, scale, offset), values)


def clip(values: Value, low: Value, high: Value) -> Value:
    return minimum(high, maximum(low, values))


def clip_whole(values: Value, low: Value, high: Value) -> Value:
    return rint(clip(values, low, high))


def power(values: Value, exponent: Value, low: Value, span: Value) -> Value:
    share = (values - low) / span
    raised = exp2(log2(share) * exponent) if values.dtype == np.float32 else share**exponent
    return where((values > low) & (values < np.inf), raised * span + low, values)


def hue_saturation(red: Value, green: Value, blue: Value, sixths: Value, factor: Value, low: Value) -> list[Value]:
    value = maximum(red, maximum(green, blue))
    chroma = value - minimum(red, minimum(green, blue))
    others = where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = where(value == red, green - blue, others) / maximum(chroma, 1e-30) + sixths
    chroma = minimum(chroma * factor, maximum(value - low, chroma))
    positions = [hue + sector - 6 * floor((hue + sector) * (1 / 6)) for sector in (5, 3, 1)]
    return [value - chroma * minimum(maximum(minimum(position, 4 - position), 0), 1) for position in positions]
