"""The random fields of MONAI's elastic transforms, on coarser lattices than its own."""

import math

import numpy as np
from scipy.special import ndtri

from medaug_monai import Displacement

from .gaussian import gaussian_weights

_NODES_PER_SIGMA, _DRAWS_PER_SIGMA, _NODES_PER_CELL = 4, 2, 16


def _uniform(seed: int, shape: tuple[int, ...]) -> np.ndarray:
    """Strictly between 0 and 1. NumPy keeps a bit generator's raw stream the same in every release."""
    return ((np.random.PCG64(seed).random_raw(shape) >> np.uint64(12)) + 0.5) * 2.0**-52


def _nodes(size: int, step: float) -> np.ndarray:
    return np.arange(math.ceil((size - 1) / step) + 1) * step


def _spread(values: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
    values = values.astype(np.float32)
    for basis in bases:
        values = np.tensordot(values, basis.astype(np.float32), (1, 0))
    return values


def smoothed_noise(shape: list[int], magnitude: float, sigma: float, seed: int) -> Displacement:
    """MONAI draws at every voxel. Fewer, larger draws give the same covariance, as the Gaussian hides the rest."""
    step, bases = max(sigma / _NODES_PER_SIGMA, 1), []
    for size in shape:
        width = size / math.ceil(size / max(sigma / _DRAWS_PER_SIGMA, 1))
        draws = np.arange(width / 2, size, width) - 0.5
        bases.append(gaussian_weights(_nodes(size, step) - draws[:, None], sigma, 3) * math.sqrt(width))
    noise = magnitude * (2 * _uniform(seed, (3, *map(len, bases))) - 1)
    return Displacement(_spread(noise, bases), np.full(3, step))


def bicubic(shape: list[int], magnitude: float, spacings: list[float], seed: int) -> Displacement:
    """MONAI enlarges the control points' positions, not their offsets, and torch's cubic makes those ripple."""
    steps, bases, ripples = np.maximum(np.divide(spacings, _NODES_PER_CELL), 1), [], []
    for size, spacing, step in zip(shape, spacings, steps, strict=True):
        count = 2 * math.ceil((size - 1) / (2 * spacing) + (size % 2 == 0) / 2) + 2 + size % 2
        enlarged, nodes = math.floor(count * spacing), _nodes(size, step)
        controls = np.arange(-2, count + 2)
        apart = np.abs((nodes + enlarged // 2 - size // 2 + 0.5) * count / enlarged - 0.5 - controls[:, None])
        weights = np.where(apart < 1, (1.25 * apart - 2.25) * apart**2 + 1, -0.75 * (apart - 1) * (apart - 2) ** 2)
        bases.append(np.eye(count)[controls.clip(0, count - 1)].T @ (weights * (apart < 2)))
        ripples.append((np.arange(count) - (count - 1) / 2) * spacing @ bases[-1] - (nodes - (size - 1) / 2))
    field = _spread(magnitude * ndtri(_uniform(seed, (2, *map(len, bases)))), bases)
    field[0] += ripples[0][:, None]
    field[1] += ripples[1]
    return Displacement(field, steps)
