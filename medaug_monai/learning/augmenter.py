"""Applies a recipe to working pictures."""

from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from ..transforms.augment import Augmentd
from .pictures import WHITE, Picture


class Augmenter:
    def __init__(self, recipe: Any, label_fill: int = 0) -> None:
        self._transform = Augmentd(
            ["image", "label"], recipe=recipe, fill=0, label_fill=label_fill, value_range=(0, WHITE)
        )
        self._transform.tracing = False

    def __call__(self, picture: Picture, rng: Generator) -> Picture:
        result = self._transform.apply({"image": picture.image, "label": picture.label[None]}, rng)
        return Picture(result["image"], result["label"][0])


def stacked(pictures: list[Picture]) -> tuple[torch.Tensor, torch.Tensor]:
    """Images from 0 to 1, with the channels last in memory, and class indices."""
    images = np.stack([np.moveaxis(picture.image, 0, -1) for picture in pictures]).astype(np.float32, order="C")
    labels = np.stack([picture.label for picture in pictures])
    return torch.from_numpy(images).div_(WHITE).permute(0, 3, 1, 2), torch.from_numpy(labels)
