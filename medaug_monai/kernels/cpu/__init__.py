"""The primitives for ndarrays, as serial Numba kernels that Python threads share out."""

from .filters import convolve
from .points import adjust_few, pointwise
from .reductions import moments, statistics
from .resampling import warp

__all__ = ["adjust_few", "convolve", "moments", "pointwise", "statistics", "warp"]
