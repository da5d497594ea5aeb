"""Fields over an image. The random ones depend on a recorded seed alone."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from medaug_monai import Grid, Layer, Noise, Separable


def outer(profiles: Sequence[np.ndarray]) -> np.ndarray:
    """The product of one profile along each axis."""
    return reduce(np.multiply.outer, profiles)


def uniform(seed: int | Sequence[int], shape: tuple[int, ...]) -> np.ndarray:
    """From 0 to 1. NumPy keeps a bit generator's raw stream the same in every release, so old records replay."""
    return np.random.PCG64(seed).random_raw(shape) * 2.0**-64


def _noisy(shape: tuple[int, ...], std: float, seed: int, stream: int) -> Layer:
    zeros = np.broadcast_to(np.zeros(shape[-1], np.float32), shape)  # a whole row, as rows are copied faster
    layer = Layer("noise", zeros, Grid(shape[1:]), is_label=False)
    layer.adjust(Noise("gaussian", std, 0, 1, seed, stream))
    return layer


def white_noise(shape: tuple[int, ...], seed: int, stream: int) -> np.ndarray:
    """Channel-first, standard normal and float32."""
    return _noisy(shape, 1, seed, stream).array


def smooth_noise(shape: tuple[int, ...], sigmas: np.ndarray, seed: int, stream: int, std: float = 1) -> np.ndarray:
    """White noise under a Gaussian of `sigmas` voxels, with a standard deviation of `std` right up to the borders."""
    sizes = np.array(shape[1:])
    # A grain much larger than the image would need a margin many times the image's size.
    gaussian = Separable.gaussian(np.minimum(sigmas, np.maximum(sizes / 8, 4)) * (sizes > 1))
    variance = math.prod((1 - 2 * taps.sum()) ** 2 + 2 * (taps**2).sum() for taps in gaussian.taps)
    margins = np.array([len(taps) for taps in gaussian.taps])
    layer = _noisy((shape[0], *(sizes + 2 * margins).tolist()), std / variance**0.5, seed, stream)
    layer.filter(gaussian)
    return layer.array[:, *map(slice, margins, margins + sizes, strict=False)]
