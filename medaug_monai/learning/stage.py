"""What the training loop needs from a GAN or a segmenter."""

from collections.abc import Iterable
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn

Batch = dict[str, Any]


class Stage:
    """Networks that are trained together. The loop owns the device, the ranks, the optimisers and the checkpoints.

    Attributes:
        networks: Each step updates these in order. A network's losses train that network alone.
        kept: Receives the moving average of the first network, and is what the bundle stores.
        averaging: The most that the average keeps of its old value at a step. It starts lower.
        rate: The default optimiser's learning rate.
    """

    networks: dict[str, nn.Module]
    kept: nn.Module
    averaging: float = 0.999
    rate: float = 2e-4

    def optimiser(self, name: str, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.Adam(parameters, self.rate, (0.5, 0.999), fused=True)

    def pace(self, progress: float) -> float:
        """The factor on the learning rates. `progress` runs from 0 to 1."""
        return 1.0

    def batch(self, rng: Generator, progress: float) -> Batch:
        """One step's data; the loop moves its tensors and modules to the device. `rng` differs by step and rank."""
        raise NotImplementedError

    def losses(self, name: str, batch: Batch) -> dict[str, Tensor]:
        """The weighted terms of one network's loss. It may leave detached results in `batch` for the next network."""
        raise NotImplementedError

    def settle(self) -> None:
        """Readies `kept` to be measured or saved, for example by renewing its batch statistics."""

    def measure(self, rng: Generator) -> dict[str, float]:
        """Figures of `kept` for the training curves. `rng` starts alike each time."""
        return {}

    def preview(self, rng: Generator) -> Tensor | None:
        """Samples from `kept` for the grid, shaped (count, 1 or 3, x, y), from 0 to 1."""
        return None
