"""MONAI's Gaussian filter."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from medaug_monai import InputError, Separable

_LARGEST_SIGMA = 10_000


def gaussian_weights(distances: np.ndarray, sigma: float, truncated: float) -> np.ndarray:
    """MONAI's kernel: the Gaussian's integral over each voxel."""
    weights = ndtr((distances + 0.5) / sigma) - ndtr((distances - 0.5) / sigma)
    return weights * (np.abs(distances) < max(int(sigma * truncated + 0.5), 1) + 0.5)


def gaussian(sigmas: Sequence[float], mix: float = 1.0) -> Separable:
    if max(sigmas) > _LARGEST_SIGMA:
        raise InputError(f"a sigma of {max(sigmas):g} voxels is past the limit of {_LARGEST_SIGMA:,}")
    distances = [np.arange(1, max(int(4 * sigma + 0.5), sigma > 0) + 1) for sigma in sigmas]
    return Separable(tuple(map(gaussian_weights, distances, sigmas, [4] * len(sigmas), strict=False)), mix)
