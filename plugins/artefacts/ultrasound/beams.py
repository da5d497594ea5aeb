"""Where a probe's beams run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat

from medaug_monai import Grid, Range

from ..arguments import within
from .echoes import Sonographic

WidthRange = Annotated[Range, within(0.001, 10)]


@dataclass(eq=False, kw_only=True)
class Beamed(Sonographic):
    """Follows the probe's beams.

    Args:
        apex: For a curved or phased probe: how far above the middle of the top edge the beams meet, as a fraction of
            the image's depth. By default they are parallel.
    """

    apex: NonNegativeFloat | None = None

    def beams(self, grid: Grid, slab: slice = slice(None)) -> Beams:
        return Beams(grid, self.depth_axis, self.apex, slab)

    def draw_centre(self, rng: Generator, grid: Grid) -> list[float]:
        return rng.uniform(-0.35, 0.35, grid.ndim).tolist()


class Beams:
    """Each voxel's `depth` from the probe, as a fraction of the image's, in an array that broadcasts to the grid.

    It covers a `slab` of the first axis.
    """

    def __init__(self, grid: Grid, axis: int, apex: float | None, slab: slice) -> None:
        self._grid, self._axis, self._apex = grid, axis, apex
        self._steps = (grid.spacing / (grid.spacing[axis] * grid.shape[axis])).tolist()
        self._origin = [-0.5 if a == axis else (size - 1) / 2 for a, size in enumerate(grid.shape)]
        self._origin[axis] -= (apex or 0) * grid.shape[axis]
        first, *others = np.indices(grid.shape, np.float32, sparse=True)
        self._indices = indices = first[slab], *others
        self._places = [(i - at) * step for i, at, step in zip(indices, self._origin, self._steps, strict=True)]
        self.depth = self._places[axis] if apex is None else np.sqrt(sum(x * x for x in self._places)) - apex

    def bundle(self, centre: Sequence[float], width: float) -> np.ndarray:
        """1 on the beam at `centre`, falling to 1/2 at `width / 2` and soon to 0. The image is 1 wide, about 0."""
        squared = np.zeros([1] * self._grid.ndim, np.float32)
        for axis in sorted(set(self._grid.long_axes) - {self._axis}):
            place, half = self._places[axis], self._grid.shape[axis] * self._steps[axis] / 2
            if self._apex is not None:
                place, half = np.arctan2(place, self._places[self._axis]), math.atan2(half, 1 + self._apex)
            squared = squared + ((place / half - 2 * centre[axis]) / width) ** 2
        return np.exp(-math.log(2) * np.minimum(squared, 5) ** 2) * (squared < 5)  # the tiniest floats are slow

    def nearer(self, distance: np.ndarray) -> list[np.ndarray]:
        """For each axis, the indices of the points that lie `distance` nearer to the probe on the same beams."""
        indices = [index.astype(float) for index in self._indices]
        if self._apex is None:
            return [i - distance / self._steps[a] if a == self._axis else i for a, i in enumerate(indices)]
        kept = 1 - distance / (self.depth + self._apex)
        return [at + (index - at) * kept for index, at in zip(indices, self._origin, strict=True)]
