"""Fields over an image. The random ones depend on a recorded seed alone."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product

import numpy as np

from medaug_monai import Grid, Layer, Noise, Separable

_PART_VALUES = 1 << 23


def outer(profiles: Sequence[np.ndarray]) -> np.ndarray:
    """The product of one profile along each axis."""
    return reduce(np.multiply.outer, profiles)


def uniform(seed: int | Sequence[int], shape: tuple[int, ...]) -> np.ndarray:
    """From 0 to 1. NumPy keeps a bit generator's raw stream the same in every release, so old records replay."""
    return np.random.PCG64(seed).random_raw(shape) * 2.0**-64


def _layer(values: np.ndarray) -> Layer:
    return Layer("noise", values, Grid(values.shape[1:]), is_label=False)


def white_noise(shape: tuple[int, ...], seed: int, stream: int, std: float = 1) -> np.ndarray:
    """Channel-first, normal and float32."""
    layer = _layer(np.broadcast_to(np.zeros(shape[-1], np.float32), shape))  # a whole row, as rows are copied faster
    layer.adjust(Noise("gaussian", std, 0, 1, seed, stream))
    return layer.array


def smooth_noise(shape: tuple[int, ...], sigmas: np.ndarray, seed: int, stream: int, std: float = 1) -> np.ndarray:
    """White noise under a Gaussian of `sigmas` voxels, with a standard deviation of `std` right up to the borders."""
    sizes = np.array(shape[1:])
    # A grain much larger than the image would need a margin many times the image's size.
    gaussian = Separable.gaussian(np.minimum(sigmas, np.maximum(sizes / 8, 4)) * (sizes > 1))
    variance = math.prod((1 - 2 * taps.sum()) ** 2 + 2 * (taps**2).sum() for taps in gaussian.taps)
    margins = np.array([len(taps) for taps in gaussian.taps])
    noise = white_noise((shape[0], *(sizes + 2 * margins).tolist()), seed, stream, std / variance**0.5)
    inside = [slice(margin, -margin or None) for margin in margins]
    # A large field is smoothed a part at a time, each into the place of noise that no later part reads.
    thickness = max(_PART_VALUES // noise[0, 0].size, 8 * margins[0], 1)
    for channel, start in product(noise, range(0, shape[1], thickness)):
        part = _layer(channel[None, start : start + thickness + 2 * margins[0]])
        part.filter(gaussian)
        smoothed = part.array[0, inside[0]]
        channel[start : start + len(smoothed)] = smoothed
    return noise[:, : shape[1], *inside[1:]]
