"""The primitives for tensors, in plain torch, on whichever device holds the tensor."""

from .filters import convolve
from .points import pointwise
from .reductions import statistics
from .resampling import warp

__all__ = ["convolve", "pointwise", "statistics", "warp"]
