"""A fresh generator for each call, which differs between workers, epochs and ranks."""

import hashlib
import os
from typing import Any

import numpy as np
import torch


class _Generator(np.random.Generator):
    """Draws what NumPy's does. That spends ten times as long on checking a lone number's range as on drawing it."""

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        if size is None and type(low) is type(high) is float and low <= high:
            return low + (high - low) * self.random()
        return super().uniform(low, high, size)


def initial_seed() -> int:
    """From torch's generator, so that `torch.manual_seed` and MONAI's `set_determinism` both repeat a run."""
    return int(torch.randint(2**32, (), device="cpu"))


def distributed_rank(default: int) -> int:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank()
    rank = os.environ.get("RANK", "")
    return int(rank) if rank.isdigit() else default


def generator_for_name(*parts: object) -> np.random.Generator:
    """The same in every process, for a job's seed and what names one of its samples."""
    name = "/".join(map(str, parts)).encode(errors="surrogateescape")
    return np.random.default_rng(int.from_bytes(hashlib.sha256(name).digest()))


def generator_for_call(state: np.random.RandomState, rank: int) -> np.random.Generator:
    """torch's loader hands every worker of every epoch the same `state`; only the worker's own seed differs.

    It is mixed in at each call, not once, because MONAI may reseed `state` at any time.
    """
    worker = torch.utils.data.get_worker_info()
    entropy = int(state.random_sample() * 2**53) | (worker.seed % 2**64 if worker else 0) << 64 | rank << 128
    return _Generator(np.random.PCG64(entropy))
