"""One direction of a CycleGAN."""

import torch
from numpy.random import Generator
from torch import Tensor, nn

from medaug_monai import FittedGaussian, Synthesiser, normal

from .networks import ResNet, UNet
from .settings import CycleSettings

_KEPT_RANK = 0.7  # how closely a picture's place among the target's tones follows its place among the source's


def tone_of(images: Tensor, like: Tensor | None = None) -> Tensor:
    """The log of the mean colour where the picture, or `like`, is lighter than its average: skin, not a lesion."""
    light = (images if like is None else like).mean(1, keepdim=True)
    weights = (light >= light.mean((2, 3), keepdim=True)) + 1e-6
    return ((images * weights).sum((2, 3)) / weights.sum((2, 3))).clamp(min=0.01).log()


class Translator(Synthesiser):
    def __init__(self, settings: CycleSettings, size: int, channels: int) -> None:
        super().__init__()
        self.network = (UNet if settings.generator == "unet" else ResNet)(settings, size, channels)
        self.source_tones, self.target_tones = FittedGaussian(channels), FittedGaussian(channels)
        self.retouches, self.sets_tone = settings.retouch, settings.tone > 0
        if self.retouches:
            nn.init.zeros_(self.network.leave.weight)
            nn.init.zeros_(self.network.leave.bias)  # type: ignore[arg-type]

    def tones_for(self, rng: Generator, images: Tensor) -> Tensor:
        """A lighter picture stays among the lighter ones, so the results are as varied as the target."""
        with torch.autocast(images.device.type, enabled=False):
            scores = self.source_tones.scores(tone_of(images)).clamp(-2, 2)
            chance = normal(rng, *scores.shape, like=scores)
            return self.target_tones.at(_KEPT_RANK * scores + (1 - _KEPT_RANK**2) ** 0.5 * chance)

    def forward(self, rng: Generator, images: Tensor, tones: Tensor) -> Tensor:
        if self.sets_tone:
            images = images * (tones - tone_of(images)).exp()[..., None, None]
        drawn = self.network((2 * images - 1).contiguous(memory_format=torch.channels_last), rng).float()
        return images * (1 + drawn.tanh() / 2) if self.retouches else (drawn.tanh() + 1) / 2

    def translate(self, rng: Generator, images: Tensor, regions: Tensor) -> Tensor:
        return self(rng, images, self.tones_for(rng, images)).clamp(0, 1)
