"""DiffAugment (Zhao et al., 2020): the discriminator sees only altered pictures, so it cannot memorise a few."""

from collections.abc import Collection
from typing import Literal

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

Alteration = Literal["colour", "shift", "cutout"]


class DiffAugment:
    """One draw for each sample of a batch, to apply to real and fake alike, in both updates.

    Colour changes only the channels in `colours`. Shift and cutout move all, so a condition stays with its image.
    Values should be centred on 0, which is what fills the gaps.
    """

    def __init__(self, rng: Generator, count: int, policy: Collection[Alteration], colours: slice = slice(0)) -> None:
        self._policy, self._colours = policy, colours
        self._tones = torch.from_numpy(rng.uniform([-0.5, 0, 0.5], [0.5, 2, 1.5], (count, 3))).float()
        self._shifts, self._holes = rng.uniform(-1 / 8, 1 / 8, (count, 2)), rng.random((count, 2))

    def __call__(self, pictures: Tensor) -> Tensor:
        if "colour" in self._policy and pictures[:, self._colours].numel():
            pictures = pictures.clone()
            pictures[:, self._colours] = self._recoloured(pictures[:, self._colours])
        if "shift" in self._policy:
            shifts = (self._shifts * pictures.shape[2:]).round().astype(int).tolist()
            moved = [functional.pad(one, (y, -y, x, -x)) for one, (x, y) in zip(pictures, shifts, strict=True)]
            pictures = torch.stack(moved)
        if "cutout" in self._policy:
            kept = torch.ones(len(pictures), 1, *pictures.shape[2:], dtype=pictures.dtype)
            for mask, centre in zip(kept, self._holes, strict=True):
                (left, top), (right, bottom) = (np.add.outer([-0.25, 0.25], centre).clip(0) * mask.shape[1:]).astype(
                    int
                )
                mask[:, left:right, top:bottom] = 0
            pictures = pictures * kept.to(pictures.device)
        return pictures

    def _recoloured(self, images: Tensor) -> Tensor:
        brightness, saturation, contrast = self._tones.to(images).T[..., None, None, None]
        grey = images.mean(1, keepdim=True)
        images = grey + saturation * (images - grey)
        mean = images.mean((1, 2, 3), keepdim=True)
        return mean + contrast * (images - mean) + brightness
