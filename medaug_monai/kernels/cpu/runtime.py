"""How kernels are compiled, threaded and handed their arrays."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numba import njit

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_VALUES_PER_THREAD = 400_000  # with less, waking a thread costs more than it saves


def kernel(function: Callable[..., Any] | None = None, *, fastmath: Any = frozenset({"contract"})) -> Any:
    """Compiles without the GIL. Never `parallel=True`, which aborts forked DataLoader workers.

    Keep its helpers in its own file: Numba's cache does not notice changes elsewhere.
    """
    if function is None:
        return lambda decorated: kernel(decorated, fastmath=fastmath)
    compiled = njit(nogil=True, fastmath=set(fastmath), error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return compiled
    return compiled


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="medaug")


if hasattr(os, "register_at_fork"):  # a child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def share_out(work: Callable[..., object], units: int, values: int, *arguments: Any) -> None:
    """Calls `work(*arguments, start, stop)` on slabs of `range(units)`, on torch's threads: one in a worker."""
    if values < 2 * _VALUES_PER_THREAD or (threads := min(torch.get_num_threads(), units)) < 2:
        work(*arguments, 0, units)
        return
    threads = min(threads, values // _VALUES_PER_THREAD)
    mine, *others = pairwise(units * part // threads for part in range(threads + 1))
    running = [_pool().submit(work, *arguments, *slab) for slab in others]
    work(*arguments, *mine)
    for slab in running:
        slab.result()


@cache
def working_type(dtype: np.dtype) -> Any:
    """The narrowest float that holds every value of `dtype`."""
    return np.promote_types(dtype, np.float32).type


@cache
def saturation_limits(dtype: np.dtype) -> tuple[float, float]:
    """What results are rounded into. Infinite for floats, which are neither rounded nor clipped."""
    if dtype.kind == "f":
        return -np.inf, np.inf
    limits = np.iinfo(dtype)
    # The largest 64-bit integer has no float; the nearest one would overflow.
    return float(limits.min), float(limits.max - (2047 if dtype.itemsize == 8 else 0))


def as_bits(array: np.ndarray) -> np.ndarray:
    """The same memory as unsigned integers, so that one copying kernel serves every dtype of that size."""
    return array.view(_UNSIGNED[array.itemsize])
