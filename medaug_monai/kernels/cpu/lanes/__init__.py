"""Kernels written on vectors of voxels, for the loops that Numba does not vectorise well by itself.

A `traced` function runs once, while Numba compiles it, and each operation on a `Value` emits one LLVM instruction.
LLVM fits the vectors to the processor at hand. Python's own `if` and `for` act at that time, so they specialise and
unroll; `when` and `steps` branch and loop at run time.
"""

from .arrays import Array
from .flow import Variable, steps, sweep, when
from .tracing import traced
from .values import Value, Whole, floor, fold, maximum, minimum, ramp, rint, sqrt, storable, where

__all__ = [
    "Array",
    "Value",
    "Variable",
    "Whole",
    "floor",
    "fold",
    "maximum",
    "minimum",
    "ramp",
    "rint",
    "sqrt",
    "steps",
    "storable",
    "sweep",
    "traced",
    "when",
    "where",
]
