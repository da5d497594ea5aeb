"""Recovers a mask from JPEG, which surrounds each border with values that no one drew."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ..errors import InputError

_FAINTEST = 96
_NOISE = 24  # grey levels that compression may add or take away, far from a border
_BORDER = 13  # pixels: the width of the band in which it rings


def two_level(pixels: np.ndarray) -> np.ndarray:
    """From (channels, x, y) with one colour on black, to white on black."""
    if not pixels.any():
        return pixels
    if pixels.max() < _FAINTEST:
        raise InputError(f"it is a JPEG mask whose values reach only {pixels.max()}, so compression has mixed them up")
    grey = (
        np.asarray(Image.fromarray(np.moveaxis(pixels, 0, -1)).convert("F")) if len(pixels) == 3 else pixels[0]
    )  # JPEG's luma
    bright = grey > grey.max() / 2
    marked = np.where(grey > np.median(grey[bright]) / 2, 255, 0).astype(np.uint8)
    colour = np.quantile(pixels[:, bright], 0.75, axis=1)
    expected = np.multiply.outer(colour, marked > 0)
    is_other = (abs(pixels - expected).max(0) > _NOISE) & (ndimage.morphological_gradient(marked, _BORDER) == 0)
    if ndimage.binary_erosion(is_other, np.ones((3, 3))).any():
        raise InputError("it is a JPEG mask with several classes, which compression has mixed; save it as PNG")
    return np.repeat(marked[None], len(pixels), 0)
