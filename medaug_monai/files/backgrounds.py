"""Colour masks whose background is not all zeros. Padding them with zeros would add a class."""

import numpy as np

from .scan import Scan


def with_zero_background(mask: Scan) -> Scan:
    """An opaque black, or else the white behind colours, becomes zero until the mask is written."""
    array = mask.array
    if mask.affine is not None or array.dtype != np.uint8 or array.ndim != 3 or len(array) == 1:
        return mask
    colours, background = array[: 3 if len(array) > 2 else 1], np.zeros((len(array), 1, 1), np.uint8)
    if (array[len(colours) :] != 255).any():
        return mask
    background[len(colours) :] = 255
    if colours.any(0).all() and (colours == 255).all(0).any() and (colours != colours[0]).any():
        background[:] = 255
    if not background.any():
        return mask
    return mask.held_as(array ^ background, lambda values: values ^ background)
