"""DiffAugment (Zhao et al., 2020): the discriminator sees only altered pictures, so it cannot memorise a few."""

from collections.abc import Collection
from typing import Literal

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

Alteration = Literal["colour", "shift", "cutout"]


def _laid_along(axis: int, rows: Tensor) -> Tensor:
    """Each sample's row of values, along one axis of its picture."""
    return rows[:, None].unsqueeze(3 - axis)


class DiffAugment(nn.Module):
    """One draw for each sample of a batch, to apply to real and fake alike, in both updates.

    Colour changes only the channels in `colours`. Shift and cutout move all, so a condition stays with its image.
    Values should be centred on 0, which is what fills the gaps.
    """

    tones: Tensor
    shifts: Tensor
    holes: Tensor

    def __init__(self, rng: Generator, count: int, policy: Collection[Alteration], colours: slice = slice(0)) -> None:
        super().__init__()
        self._policy, self._colours = policy, colours
        draws = {
            "tones": rng.uniform([-0.5, 0, 0.5], [0.5, 2, 1.5], (count, 3)),
            "shifts": rng.uniform(-1 / 8, 1 / 8, (count, 2)),
            "holes": np.add.outer([-0.25, 0.25], rng.random((count, 2))).clip(0),  # where each starts and ends
        }
        for name, values in draws.items():
            self.register_buffer(name, torch.from_numpy(values).float())

    def forward(self, pictures: Tensor) -> Tensor:
        if "colour" in self._policy and pictures[:, self._colours].numel():
            pictures = pictures.clone()
            pictures[:, self._colours] = self._recoloured(pictures[:, self._colours])
        places = [torch.arange(side, device=pictures.device) for side in pictures.shape[2:]]
        for axis, along in enumerate(places) if "shift" in self._policy else ():
            steps = (self.shifts[:, axis, None].to(along.device) * len(along)).round().long()
            sources = _laid_along(axis, along - steps)
            inside = sources.clamp(0, len(along) - 1)
            pictures = pictures.gather(2 + axis, inside.expand_as(pictures)) * (inside == sources)
        if "cutout" in self._policy:
            pictures = pictures * ~(self._hole(0, places[0]) & self._hole(1, places[1]))
        return pictures

    def _hole(self, axis: int, places: Tensor) -> Tensor:
        start, end = (self.holes[:, :, axis, None].to(places.device) * len(places)).long()
        return _laid_along(axis, (start <= places) & (places < end))

    def _recoloured(self, images: Tensor) -> Tensor:
        brightness, saturation, contrast = self.tones.to(images).T[..., None, None, None]
        grey = images.mean(1, keepdim=True)
        images = grey + saturation * (images - grey)
        mean = images.mean((1, 2, 3), keepdim=True)
        return mean + contrast * (images - mean) + brightness
