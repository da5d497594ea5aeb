from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, Range, contiguous, kernel, working_type

from ..arguments import draw_whole, within
from ..base import Artefact
from ..intrinsics import stored
from .jpeg_codec import round_trip

f32 = np.float32


@dataclass(eq=False, kw_only=True)
class RandJPEGd(Artefact):
    """Gives what saving as a JPEG with libjpeg and opening it again would, with 256 levels over the value range.

    Three channels are RGB, with colour at half the resolution; others are compressed one by one. A volume is
    compressed slice by slice, across its thickest axis.

    Args:
        quality: From 1 to 99, as in Pillow and OpenCV. At 100 the image stays as it is.
    """

    quality: Annotated[Range, within(1, 100, whole=True)] = (50, 95)

    example: ClassVar = {"quality": (5, 15)}
    neutral: ClassVar = {"quality": 100}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"quality": draw_whole(rng, self.quality)}

    def changed(self, values: np.ndarray, image: ImageView, quality: int) -> np.ndarray:
        if quality == 100 or image.span == 0:
            return values
        if values.dtype == np.uint8 and (image.low, image.high) == (0, 255):
            return _compressed(values, image.grid, quality)
        real, levels, result = working_type(values.dtype), np.empty(values.shape, np.uint8), np.empty_like(values)
        _to_levels(values.ravel(), real(image.low), real(255 / image.span), levels.ravel())
        levels, ends = _compressed(levels, image.grid, quality), (real(image.low), real(image.high))
        _from_levels(levels.ravel(), values.ravel(), *ends, real(image.span / 255), result.ravel())
        return result


def _compressed(levels: np.ndarray, grid: Grid, quality: int) -> np.ndarray:
    if grid.ndim == 2:
        return round_trip(levels[:, None], quality)[:, 0]
    axis = grid.axis("thickest") + 1
    slices = round_trip(contiguous(np.moveaxis(levels, axis, 1)), quality)
    return contiguous(np.moveaxis(slices, 1, axis))


@kernel
def _to_levels(values: np.ndarray, low: Any, scale: Any, levels: np.ndarray) -> None:
    for i in range(values.size):
        level = f32((values[i] - low) * scale)
        levels[i] = np.int32(min(level, f32(255)) + f32(0.5) if level > f32(0) else f32(0))


@kernel
def _from_levels(levels: np.ndarray, values: np.ndarray, low: Any, high: Any, step: Any, result: np.ndarray) -> None:
    """What lay outside the value range keeps its distance from it."""
    for i in range(values.size):
        value = type(low)(values[i])
        result[i] = stored(low + step * levels[i] + (value - min(max(value, low), high)), result)
