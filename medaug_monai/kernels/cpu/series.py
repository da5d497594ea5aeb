"""Functions of float32 vectors, as polynomials (Chebyshev interpolants): the C library takes one number at a time."""

from collections.abc import Sequence
from functools import reduce
from itertools import batched
from typing import Any

import numpy as np

from .lanes import Value, maximum, minimum, rint, sqrt

# Lowest power first. log2(1 + f) / f on [1/sqrt(2) - 1, sqrt(2) - 1], and (2**f - 1) / f on [-1/2, 1/2]: within 1e-7.
# fmt: off
_LOG2 = (1.442695, -0.721347468, 0.480910753, -0.360693268, 0.287903261, -0.239169881, 0.216078226, -0.20586188,
         0.123109684)
_ROUGH_LOG2 = (1.4427004, -0.72119575, 0.47992557, -0.36692577, 0.31689819, -0.20228926)  # within 3e-5
_EXP2 = (0.693147188, 0.240226508, 0.0555035711, 0.00961808256, 0.00133908634, 0.000154531629)
# sqrt(2) erfinv(x) / x as a function of sqrt(-log2(1 - x*x)) on [0, 4.7]: within 2e-4.
_QUANTILE = (1.25332007, -0.000211193734, 0.227464622, 0.00676828087, -0.0139252796, 0.0277361837, -0.018316451,
             0.00522093656, -0.000695836968, 3.58582317e-05)
# fmt: on


def _polynomial(coefficients: Sequence[Any], x: Value) -> Value:
    """Horner's rule on pairs of terms, which halves the chain of steps that wait for each other."""
    pairs = [x * pair[1] + pair[0] if pair[1:] else pair[0] for pair in batched(coefficients, 2, strict=False)]
    square = x * x
    return reduce(lambda total, pair: total * square + pair, reversed(pairs))


def log2(x: Value, coefficients: Sequence[float] = _LOG2) -> Value:
    bits = x.view(np.int32)
    exponent = (bits - 0x3F3504F3) >> 23  # relative to 1/sqrt(2), which centres the rest on 1
    rest = (bits - (exponent << 23)).view(np.float32) - 1
    return rest * _polynomial(coefficients, rest) + exponent


def exp2(x: Value) -> Value:
    x = minimum(maximum(x, -126), 127)
    whole = rint(x)
    return _polynomial([1, *_EXP2], x - whole) * ((whole.astype(np.int32) + 127) << 23).view(np.float32)


def rarity(uniform: Value) -> Value:
    """The first half of `normal_quantile`, of a value strictly between -1 and 1."""
    return sqrt(abs(log2(1 - uniform * uniform, _ROUGH_LOG2)))


def normal_quantile(uniform: Value, its_rarity: Value) -> Value:
    return uniform * _polynomial(_QUANTILE, its_rarity)
