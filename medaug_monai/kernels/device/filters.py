"""Separable filters."""

import torch

from ..operations import Separable
from .dtypes import saturate, to_working


def convolve(tensor: torch.Tensor, separable: Separable) -> torch.Tensor:
    """Shifted sums rather than `conv`, which CUDA would run at TensorFloat-32's three digits."""
    original = smoothed = to_working(tensor)
    for axis, taps in enumerate(separable.taps_within(tuple(tensor.shape[1:])), 1):
        size, radius = tensor.shape[axis], len(taps)
        padded = smoothed.index_select(
            axis, torch.arange(-radius, size + radius, device=tensor.device).clamp(0, size - 1)
        )
        twice = 2 * smoothed
        for distance, weight in enumerate(taps.tolist(), 1):
            pair = padded.narrow(axis, radius - distance, size) + padded.narrow(axis, radius + distance, size)
            smoothed = smoothed.add(pair - twice, alpha=weight)
    return saturate(original.lerp(smoothed, separable.mix), tensor.dtype).to(tensor.dtype)
