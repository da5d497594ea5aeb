"""Keeps one spent intermediate array for each thread.

Freed, it would go back to the system, and faulting its pages in again costs as much as the kernel that fills them.
"""

import math
import threading

import numpy as np

_LARGEST_SPARE = 256 << 20
_thread = threading.local()


def allocate(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    spare = getattr(_thread, "spare", None)
    if spare is None or spare.nbytes != math.prod(shape) * dtype.itemsize:
        return np.empty(shape, dtype)
    _thread.spare = None
    return spare.view(dtype).reshape(shape)


def recycle(array: np.ndarray) -> None:
    """For a contiguous array that nothing refers to any more."""
    if array.nbytes <= _LARGEST_SPARE:
        _thread.spare = array.reshape(-1)
