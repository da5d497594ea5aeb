"""Notices an image and a label that were given the wrong way round. Either would be ruined as the other."""

from collections.abc import Callable
from os.path import commonpath

import numpy as np

from ..errors import InputError
from .pairing import has_label_word
from .scan import Scan, Source

_ROWS_READ = 256
_MOST_LABEL_VALUES, _MOST_LABEL_CHANGES = 256, 0.25  # which admits JPEG's ringing around a mask's borders
_FEWEST_IMAGE_VALUES, _FEWEST_IMAGE_CHANGES = 32, 0.3


def _rows(scan: Scan) -> np.ndarray:
    """Some, along the longest axis of the first channel."""
    voxels = np.moveaxis(scan.array[0], int(np.argmax(scan.array.shape[1:])), -1)
    count = voxels.size // voxels.shape[-1]
    return voxels[np.unravel_index(np.linspace(0, count - 1, min(count, _ROWS_READ), dtype=int), voxels.shape[:-1])]


def _is_flat(rows: np.ndarray) -> bool:
    """A label has few values, in regions."""
    changes = int(np.count_nonzero(rows[:, 1:] != rows[:, :-1]))
    return changes <= _MOST_LABEL_CHANGES * rows.size and len(np.unique(rows)) <= _MOST_LABEL_VALUES


def _is_textured(rows: np.ndarray) -> bool:
    """Outside its background, an image changes from voxel to voxel. A map of many instances does not."""
    values, counts = np.unique(rows, return_counts=True)
    changes = (rows[:, 1:] != rows[:, :-1])[rows[:, 1:] != values[counts.argmax()]]
    return len(values) >= _FEWEST_IMAGE_VALUES and changes.mean() >= _FEWEST_IMAGE_CHANGES


def _named_as_labels(*sources: Source) -> list[bool]:
    """By the parts of their paths that differ: a shared folder such as `segmentation` tells nothing."""
    paths = [source.files[0].absolute() for source in sources]
    shared = commonpath([path.relative_to(path.anchor) for path in paths])
    return [has_label_word(path.as_posix()[len(path.anchor) + len(shared) :]) for path in paths]


def refuse_swap(image: Scan, image_source: Source, mask_source: Source, read: Callable[[Source], Scan]) -> None:
    """Names that fit the roles settle it, as a phantom may be flat and a distance map is not."""
    image_named, mask_named = _named_as_labels(image_source, mask_source)
    if (mask_named and not image_named) or not _is_flat(own := _rows(image)):
        return
    other = _rows(read(mask_source))  # as an image: a JPEG that is read as a mask loses its values
    names_are_swapped = image_named and not mask_named
    if _is_textured(other) or (names_are_swapped and len(np.unique(other)) > len(np.unique(own))):
        raise InputError(
            f"the image {image_source} looks like a label, and its label {mask_source} like an image: are the two "
            "swapped? If they are right, let only the label's name or folder hold a word such as `label` or `mask`"
        )
