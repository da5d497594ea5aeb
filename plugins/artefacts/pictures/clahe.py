from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field
from skimage.color import rgb2yuv

from medaug_monai import Grid, ImageView, Params, PositiveRange, kernel, working_type

from ..arguments import ShareRange
from ..base import Artefact
from ..intrinsics import stored

f32, u32 = np.float32, np.uint32
_LEVELS = 256
_ENTRIES = _LEVELS + 8  # a table repeats its last level, for interpolation, and stays a whole number of vectors
_SMALLEST_TILE = 4
_LUMA = rgb2yuv(np.eye(3))[:, 0]


@dataclass(eq=False, kw_only=True)
class RandCLAHEd(Artefact):
    """Equalises each tile's histogram with a limit on the contrast, and blends between the tiles: CLAHE.

    In a volume the tiles are boxes. Values between the histogram's 256 levels are interpolated, so none merge.

    Args:
        clip_limit: The tallest that a histogram's bar may be, as a multiple of their mean, as in OpenCV.
        tiles: Their number along each axis, or fewer where they would be under 4 voxels long.
        amount: How far the image goes towards the equalised one.
        per_channel: Whether to equalise three channels apart. By default they are RGB, and only their luma changes.
    """

    clip_limit: PositiveRange = (1, 3)
    tiles: Annotated[int, Field(ge=1, le=32)] = 8
    amount: ShareRange = 1
    per_channel: bool = False

    example: ClassVar = {"clip_limit": (2, 6)}
    neutral: ClassVar = {"amount": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"clip_limit": rng.uniform(*self.clip_limit), "amount": rng.uniform(*self.amount)}

    def changed(self, values: np.ndarray, image: ImageView, clip_limit: float, amount: float) -> np.ndarray:
        if amount == 0 or image.span == 0:
            return values
        shape, real = (1, *image.grid.shape)[-3:], working_type(values.dtype)
        counts = tuple(max(min(self.tiles, size // _SMALLEST_TILE), 1) for size in shape)
        weights = _LUMA if len(values) == 3 and not self.per_channel else np.ones(1)
        groups, step = values.reshape(-1, len(weights), *shape), image.span / (_LEVELS - 1)
        result, levels = np.empty_like(groups), np.empty(shape, f32)
        for group, target in zip(groups, result, strict=True):
            _measure(group.reshape(len(group), -1), real(image.low), (weights / step).astype(real), levels.ravel())
            tables = _tables(levels, counts, clip_limit)
            _equalise(group, levels, tables, real(amount * step), target)
        return result.reshape(values.shape)


@kernel
def _measure(values: np.ndarray, low: Any, weights: np.ndarray, levels: np.ndarray) -> None:
    """Each voxel's level, from 0 to 255 even for a NaN."""
    first, middle, last = values[0], values[len(values) // 2], values[-1]
    red, green, blue = weights[0], weights[len(values) // 2], weights[-1]
    for i in range(levels.size):
        level = red * (first[i] - low)
        if len(values) == 3:
            level += green * (middle[i] - low) + blue * (last[i] - low)
        levels[i] = min(f32(level), f32(_LEVELS - 1)) if level > 0 else f32(0)


@kernel
def _tables(levels: np.ndarray, counts: Any, clip_limit: float) -> np.ndarray:
    """For each tile, how far each level moves. The tiles along the last axis lie end to end."""
    depth, height, width = levels.shape
    tables = np.empty((counts[0], counts[1], counts[2] * _ENTRIES), f32)
    bars = np.zeros((counts[0], counts[1], counts[2] * _ENTRIES), u32)
    starts, places = np.empty(width, u32), np.empty(width, u32)
    for x in range(width):
        starts[x] = x * counts[2] // width * _ENTRIES
    for z in range(depth):
        for y in range(height):
            down, across = u32(z * counts[0] // depth), u32(y * counts[1] // height)
            for x in range(width):
                places[x] = starts[x] + np.int32(levels[z, y, x] + f32(0.5))
            for x in range(width):
                bars[down, across, places[x]] += 1
    tile_bars, tile_tables = bars.reshape(-1, _ENTRIES), tables.reshape(-1, _ENTRIES)
    for tile in range(len(tile_bars)):
        total, excess, below = 0.0, 0.0, 0.0
        for level in range(_LEVELS):
            total += tile_bars[tile, level]
        tallest, scale = clip_limit * total / _LEVELS, (_LEVELS - 1) / total
        for level in range(_LEVELS):
            excess += max(tile_bars[tile, level] - tallest, 0.0)
        for level in range(_ENTRIES):
            below += min(tile_bars[tile, level], tallest) + excess / _LEVELS
            tile_tables[tile, level] = below * scale - level
    return tables


@kernel
def _between(index: int, size: int, count: int) -> tuple[Any, Any, Any]:
    """The tiles whose centres lie on either side of a voxel, and the second one's weight."""
    place = min(max((index + 0.5) * count / size - 0.5, 0.0), count - 1.0)
    return u32(place), u32(min(int(place) + 1, count - 1)), f32(place - int(place))


@kernel
def _equalise(values: np.ndarray, levels: np.ndarray, tables: np.ndarray, step: Any, result: np.ndarray) -> None:
    depth, height, width = levels.shape
    lefts, rights, shares = np.empty(width, u32), np.empty(width, u32), np.empty(width, f32)
    for x in range(width):
        left, right, shares[x] = _between(x, width, tables.shape[2] // _ENTRIES)
        lefts[x], rights[x] = left * _ENTRIES, right * _ENTRIES
    plane, row, moves = np.empty(tables.shape[1:], f32), np.empty(tables.shape[2], f32), np.empty(width, f32)
    for z in range(depth):
        near, far, share = _between(z, depth, tables.shape[0])
        for tile in range(len(plane)):
            for i in range(row.size):
                plane[tile, i] = tables[near, tile, i] + share * (tables[far, tile, i] - tables[near, tile, i])
        for y in range(height):
            near, far, share = _between(y, height, len(plane))
            for i in range(row.size):
                row[i] = plane[near, i] + share * (plane[far, i] - plane[near, i])
            for x in range(width):
                level = u32(np.int32(levels[z, y, x]))
                rest, left, right, one = levels[z, y, x] - f32(level), lefts[x] + level, rights[x] + level, u32(1)
                first = row[left] + rest * (row[left + one] - row[left])
                moves[x] = first + shares[x] * (row[right] + rest * (row[right + one] - row[right]) - first)
            for channel in range(len(values)):
                for x in range(width):
                    result[channel, z, y, x] = stored(values[channel, z, y, x] + step * moves[x], result)
