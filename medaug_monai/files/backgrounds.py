"""Mask pictures whose background is not all zeros. Padding them with zeros would label the padding."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from statistics import median_low

import numpy as np

from ..errors import InputError
from .reading import read
from .scan import Scan, Source
from .spacing import evenly_spaced
from .suffixes import PICTURES, split_suffix

_log = logging.getLogger(__name__)
_SURVEYED = 15
_SURELY, _PERHAPS = 0.8, 0.5  # of a typical mask's border, the share that is white


def _white_share_of_border(mask: Scan) -> float | None:
    """None where the mask does not tell: it is blank, or all border."""
    if mask.white is None or min(mask.array.shape[1:]) < 3 or (mask.array == mask.array[:, :1, :1]).all():
        return None
    if _has_colours_on_white(mask.array):
        return 1
    is_white = (mask.array == mask.white).all(0)
    return float(np.concatenate([is_white[[0, -1]], is_white[1:-1, [0, -1]]], axis=None).mean())


def are_drawn_on_white(labels: Sequence[Source]) -> bool:
    """A few of a data set's masks decide for all. One alone can mislead: a large lesion may reach the whole border."""
    shares = []
    for label in evenly_spaced([one for one in labels if split_suffix(one.files[0])[1] in PICTURES], _SURVEYED):
        with suppress(InputError):  # it is named when its turn comes
            shares.append(_white_share_of_border(read(label, is_label=True)))
    typical = median_low([share for share in shares if share is not None] or [0])
    if typical > _PERHAPS:
        taken, other = ("white", 0) if typical >= _SURELY else ("black", 255)
        _log.warning(
            f"The masks, such as {labels[0]}, are white along {typical:.0%} of their borders, and {taken} is taken as "
            f"their background. If that is wrong, give the recipe's geometric steps label_fill: {other}"
        )
    return typical >= _SURELY


def _colours(array: np.ndarray) -> np.ndarray:
    return array[: 3 if len(array) > 2 else 1]


def _has_colours_on_white(array: np.ndarray) -> bool:
    colours = _colours(array)
    return bool((colours != colours[0]).any() and colours.any(0).all() and (colours == 255).all(0).any())


def with_zero_background(mask: Scan, on_white: bool) -> Scan:
    """White, or an opaque black, becomes zero until the mask is written. Colours on white need no `on_white`."""
    array, white = mask.array, mask.white
    if white is None:
        return mask
    if len(array) == 1:

        def swapped(values: np.ndarray) -> np.ndarray:
            """Other classes keep their values."""
            return np.where(values == white, 0, np.where(values == 0, white, values))

        return mask.held_as(swapped(array), swapped) if on_white else mask
    colours, background = len(_colours(array)), np.zeros((len(array), 1, 1), array.dtype)
    if (array[colours:] != white).any():
        return mask
    background[0 if on_white or _has_colours_on_white(array) else colours :] = white
    return mask.held_as(array ^ background, lambda values: values ^ background) if background.any() else mask
