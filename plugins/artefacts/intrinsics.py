"""What several kernels share. It compiles into their loops and leaves them vectorised, as libm's functions do not.

Numba's cache does not notice a change to this file: delete the plugin's `__pycache__` folders after one.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

f32, i32 = np.float32, np.int32
_ROOT_HALF = int(f32(0.5**0.5).view(i32))

inlined: Any = njit(forceinline=True, fastmath={"contract"}, error_model="numpy", no_cfunc_wrapper=True)


def stored(value: Any, array: np.ndarray) -> Any:
    """`value` as `array` holds it: rounded and saturated for integers, which have at most 16 bits."""
    raise TypeError("only a kernel can call this")


@overload(stored, strict=False, jit_options={"forceinline": True})
def _stored(value: Any, array: Any) -> Any:
    if isinstance(array.dtype, types.Float):
        return lambda value, array: value
    low, high = f32(array.dtype.minval), f32(array.dtype.maxval)
    return lambda value, array: i32(np.rint(min(max(f32(value), low), high)))


@intrinsic
def copy_run(_: Any, source: Any, at: Any, target: Any, to: Any, count: Any) -> Any:
    """`target[to : to + count] = source[at : at + count]`, unchecked. They are flat, of one dtype, and may overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, end = (
            builder.gep(context.make_array(kind)(context, builder, array).data, [index])
            for kind, array, index in [(source, *arguments[:2]), (target, *arguments[2:4])]
        )
        cgutils.raw_memmove(builder, end, start, arguments[4], source.dtype.bitwidth // 8)

    return types.none(source, types.intp, target, types.intp, types.intp), generate


@inlined
def expm1(x: Any) -> Any:
    """For float32, and precise from -16 to 16: a series for `x / 32`, then five doublings."""
    t = x * f32(1 / 32)
    t += t * t * (f32(1 / 2) + t * (f32(1 / 6) + t * (f32(1 / 24) + t * (f32(1 / 120) + t * f32(1 / 720)))))
    for _ in range(5):
        t *= t + f32(2)
    return t


@inlined
def log(x: Any) -> Any:
    """For positive float32. Exactly 0 at 1."""
    bits = f32(x).view(i32)
    exponent = i32(i32(bits - _ROOT_HALF) >> 23)
    rest = i32(bits - (exponent << 23)).view(f32)
    s = (rest - f32(1)) / (rest + f32(1))
    series = s * (f32(2) + s * s * (f32(2 / 3) + s * s * (f32(2 / 5) + s * s * f32(2 / 7))))
    return f32(exponent) * f32(math.log(2)) + series
