"""The two kinds of generator. Both take values from -1 to 1, and give unbounded ones of the same shape."""

from itertools import pairwise

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from medaug_monai import normal

from ..pix2pixhd.generator import InstanceNorm
from .settings import CycleSettings

_DROPPING_LEVELS = 3


class UNet(nn.Module):
    """Pix2Pix's. Its batch norm, which runs on single pictures there, is instance norm."""

    def __init__(self, settings: CycleSettings, size: int, channels: int) -> None:
        super().__init__()
        levels = min(settings.downsamplings, size.bit_length() - 1)
        widths = [min(settings.width << level, settings.widest) for level in range(levels)]
        self.downs = nn.ModuleList(nn.Conv2d(*pair, 4, 2, 1) for pair in pairwise([channels, *widths]))
        inputs = [widths[-1], *(2 * width for width in widths[-2::-1])]
        self.ups = nn.ModuleList(
            nn.ConvTranspose2d(*pair, 4, 2, 1) for pair in zip(inputs, widths[-2::-1], strict=False)
        )
        self.leave = nn.ConvTranspose2d(inputs[-1], channels, 4, 2, 1)
        self.norm, self.dropout = InstanceNorm(), settings.dropout

    def forward(self, features: Tensor, rng: Generator) -> Tensor:
        earlier: list[Tensor] = []
        for down in self.downs:
            features = down(features)
            is_normed = 0 < len(earlier) < len(self.downs) - 1
            earlier.append(features := functional.leaky_relu(self.norm(features) if is_normed else features, 0.2))
        for level, (up, skipped) in enumerate(zip(self.ups, earlier[-2::-1], strict=True)):
            features = self.norm(up(features)).relu_()
            if self.training and self.dropout and level < _DROPPING_LEVELS:
                kept = torch.special.ndtr(normal(rng, *features.shape, like=features)) >= self.dropout
                features = features * kept / (1 - self.dropout)
            features = torch.cat([features, skipped], 1)
        return self.leave(features)


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, padding_mode="reflect"), InstanceNorm(), nn.ReLU()]


class ResNet(nn.Module):
    """The original CycleGAN's: two halvings, residual blocks, and two doublings."""

    def __init__(self, settings: CycleSettings, size: int, channels: int) -> None:
        super().__init__()
        narrow, middle, wide = (min(settings.width << level, settings.widest) for level in range(3))
        self.down = nn.Sequential(
            *_layer(channels, narrow, 7), *_layer(narrow, middle, 3, 2), *_layer(middle, wide, 3, 2)
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(*_layer(wide, wide), *_layer(wide, wide)[:-1]) for _ in range(settings.blocks)
        )
        doubling = nn.Upsample(scale_factor=2)
        self.up = nn.Sequential(doubling, *_layer(wide, middle), doubling, *_layer(middle, narrow))
        self.leave = nn.Conv2d(narrow, channels, 7, padding=3, padding_mode="reflect")

    def forward(self, features: Tensor, rng: Generator) -> Tensor:
        features = self.down(features)
        for block in self.blocks:
            features = features + block(features)
        return self.leave(self.up(features))
