"""Small tensor operations that several networks share."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional


def normal(rng: Generator, *shape: int, like: Tensor) -> Tensor:
    """Standard normal values on `like`'s device. Drawn on the host, so a seed means the same everywhere."""
    return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(like.device)


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """From (count, x, y) to floats shaped (count, classes, x, y), with the channels last in memory."""
    return (labels[..., None] == torch.arange(classes, device=labels.device)).permute(0, 3, 1, 2).float()


def resized(maps: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Bilinear, and averaged where it shrinks."""
    if maps.shape[2:] == shape:
        return maps
    shrinks = any(new < old for new, old in zip(shape, maps.shape[2:], strict=True))
    return functional.interpolate(maps, shape, mode="bilinear", antialias=shrinks)


def local_mean(images: Tensor, cell: int = 4) -> Tensor:
    """A cheap blur over about seven cells."""
    coarse = functional.avg_pool2d(images, cell, ceil_mode=True)
    for side in (5, 3):
        padded = functional.pad(coarse, [side // 2] * 4, mode="replicate")
        coarse = functional.avg_pool2d(padded, side, stride=1)
    return resized(coarse, images.shape[2:])
