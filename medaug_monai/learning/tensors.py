"""Small tensor operations that several networks share."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional


def normal(rng: Generator, *shape: int, like: Tensor) -> Tensor:
    """Standard normal values on `like`'s device. Generating draws on the host, so a seed means the same anywhere."""
    if not like.is_cuda or torch.is_inference_mode_enabled():
        return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(like.device)
    seeded = torch.Generator(like.device).manual_seed(int(rng.integers(2**63)))
    return torch.randn(shape, generator=seeded, device=like.device)


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """From (count, x, y) to floats shaped (count, classes, x, y), with the channels last in memory."""
    return (labels[..., None] == torch.arange(classes, device=labels.device)).permute(0, 3, 1, 2).float()


def resized(maps: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Bilinear, and averaged where it shrinks."""
    if maps.shape[2:] == shape:
        return maps
    shrinks = any(new < old for new, old in zip(shape, maps.shape[2:], strict=True))
    return functional.interpolate(maps, shape, mode="bilinear", antialias=shrinks)


def convolve_doubled(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """A 3 by 3 `layer` on `features` with each pixel repeated twice each way, which leaves no checkerboard."""
    if layer.padding_mode != "zeros" or features[:, 0].numel() < 4 * layer.out_channels:  # the kernel is the larger
        return nn.Conv2d.forward(layer, functional.interpolate(features, scale_factor=2))
    # Taps that read the same pixel are summed first, which leaves 4 products in 9.
    turned = layer.weight.flip(2, 3).transpose(0, 1).contiguous(memory_format=torch.channels_last)
    kernel = functional.avg_pool2d(turned, 2, 1, 1, divisor_override=1)
    return functional.conv_transpose2d(features, kernel, layer.bias, 2, 1)


def local_mean(images: Tensor, cell: int = 4) -> Tensor:
    """A cheap blur over about seven cells."""
    coarse = functional.avg_pool2d(images, cell, ceil_mode=True)
    for side in (5, 3):
        padded = functional.pad(coarse, [side // 2] * 4, mode="replicate")
        coarse = functional.avg_pool2d(padded, side, stride=1)
    return resized(coarse, images.shape[2:])
