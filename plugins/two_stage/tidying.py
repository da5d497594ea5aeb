"""Mends a new map of regions. Its image is drawn afterwards, so the two still agree."""

import numpy as np
import torch
from skimage.measure import label
from torch import Tensor

from medaug_monai import resized

_MOST_DISPUTED = 0.025  # of the picture: about what the soft rim of one fixed aperture takes


def without_specks(regions: Tensor, smallest: int) -> Tensor:
    """Islands of fewer than `smallest` pixels become background."""
    islands = [label(one) for one in regions.cpu().numpy()]
    specks = np.stack([(np.bincount(one.ravel()) < smallest)[one] for one in islands])
    return regions.masked_fill(torch.from_numpy(specks).to(regions.device), 0)


def within_aperture(regions: Tensor, usual: Tensor, surround: int) -> Tensor:
    """Where all training pictures share one surround, it replaces the drawn one, whose rim wobbles.

    `usual` is the share of them with the class `surround` at each pixel, shaped (1, x, y).
    """
    if torch.minimum(usual, 1 - usual).mean() > _MOST_DISPUTED:
        return regions
    outside = resized(usual[None], regions.shape[1:])[0] > 0.5
    return regions.masked_fill(regions == surround, 0).masked_fill(outside, surround)
