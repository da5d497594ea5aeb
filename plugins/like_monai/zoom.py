import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Crop, Grid, Motion, Move, Params, PositiveRange

from .arguments import Listed, per_axis
from .bases import Resampling


@dataclass(eq=False, kw_only=True)
class RandMonaiZoomd(Resampling):
    """Resizes to a whole number of voxels, then crops or pads back about the centre, as `RandZoomd` does.

    Args:
        zoom: One range for all axes, or one for each. In 3D, the first of two serves axes 0 and 1 together.
        keep_size: Whether to crop or pad back.
        align_corners: Whether the outermost voxels' centres stay in line, instead of their outer edges.
        padding: `zeros`, `border` or `reflection`. By default `fill` and `label_fill`.
        nearest: The images that are not interpolated.
    """

    zoom: Annotated[tuple[PositiveRange, ...], Listed, Field(min_length=1, max_length=3)] = ((0.9, 1.1),)
    keep_size: bool = True
    align_corners: bool = False

    example: ClassVar = {"zoom": [(1.25, 1.4)]}
    neutral: ClassVar = {"zoom": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        zoom = [rng.uniform(*bounds) for bounds in self.zoom]
        return {"zoom": per_axis("zoom", [zoom[0], *zoom] if len(zoom) == 2 < grid.ndim else zoom, grid)}

    def moves(self, grid: Grid, zoom: list[float]) -> list[Move]:
        shape = tuple(max(math.floor(size * factor), 1) for size, factor in zip(grid.shape, zoom, strict=True))
        pull = np.eye(grid.ndim + 1)
        for axis, (old, new) in enumerate(zip(grid.shape, shape, strict=True)):
            slope = (old - 1) / (new - 1) if self.align_corners and min(old, new) > 1 else old / new
            start = (new // 2 - old // 2 if new > old else -((old - new) // 2)) * self.keep_size
            pull[axis, axis], pull[axis, -1] = slope, (old - 1) / 2 + slope * (start - (new - 1) / 2)
        return [Motion(pull)] if self.keep_size else [Motion(pull), Crop((0,) * grid.ndim, shape)]
