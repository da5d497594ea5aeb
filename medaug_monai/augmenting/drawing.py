"""Draws a scan as a person expects to see it: upright, in true proportions, with its label outlined."""

from dataclasses import dataclass

import numpy as np
from nibabel.orientations import apply_orientation, io_orientation
from PIL import Image
from skimage.segmentation import find_boundaries

from ..files.scan import Scan

_OUTLINES = np.array([(0, 255, 110), (255, 210, 0), (0, 190, 255), (255, 70, 200), (255, 110, 40), (170, 130, 255)])


@dataclass(frozen=True)
class Window:
    """The values shown as black and white. One serves a scan and all its copies, so that intensity changes show."""

    low: float
    high: float

    @classmethod
    def for_array(cls, array: np.ndarray) -> Window:
        if array.dtype == np.uint8 and array.ndim == 3:
            return cls(0, 255)
        values = array.ravel()[:: array.size // 500_000 * 2 + 1]
        values = values[np.isfinite(values)]
        low, high = np.percentile(values, [0.5, 99.7]) if values.size else (0, 1)
        return cls(low, high if high > low else max(values.max(), low + 1))


def _classes(label: np.ndarray) -> np.ndarray:
    """One number a voxel; a colour mask has one class for each colour."""
    classes = np.nan_to_num(label[:3]).astype(np.int64)
    return np.tensordot([1, 257, 66053][: len(classes)], classes, 1)


def _tile(image: np.ndarray, classes: np.ndarray | None, spacing: np.ndarray, window: Window, side: int) -> Image.Image:
    """From a channel-first plane with axis 0 horizontal."""
    extent = np.array(image.shape[1:]) * spacing
    size = tuple(np.maximum(np.rint(extent * side / extent.max()), 1).astype(int).tolist())
    grey = np.nan_to_num((image.astype(np.float32) - window.low) * (255 / (window.high - window.low)))
    pixels = (grey if len(image) == 3 else grey[[0, 0, 0]]).clip(0, 255).round().astype(np.uint8)
    tile = np.array(Image.fromarray(np.ascontiguousarray(pixels.T)).resize(size, Image.Resampling.BILINEAR))
    if classes is not None:
        shown = np.asarray(Image.fromarray(classes.T.astype(np.int32)).resize(size, Image.Resampling.NEAREST))
        outline = find_boundaries(shown, mode="inner")
        tile[outline] = 0.3 * tile[outline] + 0.7 * _OUTLINES[(shown[outline] - 1) % len(_OUTLINES)]
    return Image.fromarray(tile)


def draw_planes(image: Scan, label: Scan | None, window: Window, side: int) -> list[Image.Image]:
    """One tile for a picture. For a volume: axial, coronal and sagittal, where they cut the most label."""
    classes = None if label is None else _classes(label.array)
    affine = np.eye(4) if image.affine is None else image.affine
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    if image.array.ndim == 3:
        return [_tile(image.array, classes, spacing[:2], window, side)]
    # Towards the patient's left, back and feet: a radiologist's left to right and top to bottom.
    turn = io_orientation(np.diag([-1, -1, -1, 1]) @ affine)
    array = np.moveaxis(apply_orientation(np.moveaxis(image.array, 0, -1), turn), -1, 0)
    classes = None if classes is None else apply_orientation(classes, turn)
    spacing, tiles = spacing[np.argsort(turn[:, 0])], []
    for axis in (2, 1, 0):
        others = tuple(other for other in range(3) if other != axis)
        if classes is None or not classes.any():
            index = array.shape[axis + 1] // 2
        else:
            index = int(np.count_nonzero(classes, axis=others).argmax())
        cut = None if classes is None else classes.take(index, axis)
        tiles.append(_tile(array.take(index, axis + 1), cut, spacing[list(others)], window, side))
    return tiles
