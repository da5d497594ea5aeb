from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Axes, Geometric, Grid, Matrix, Params, SignedRange


@dataclass(eq=False, kw_only=True)
class RandTranslationd(Geometric):
    """Shifts the anatomy within its grid. A shift by whole voxels is an exact copy.

    Args:
        distance: How far, in `units`; positive is towards higher indices. Each axis draws its own.
        axes: The axes to shift along. By default all.
    """

    distance: SignedRange = (-10, 10)
    axes: Axes = None

    example: ClassVar = {"distance": (0.08, 0.12), "units": "fraction"}
    neutral: ClassVar = {"distance": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        axes = grid.axes(self.axes)
        return {"distance": [rng.uniform(*self.distance) if axis in axes else 0 for axis in range(grid.ndim)]}

    def matrix(self, grid: Grid, distance: list[float]) -> Matrix:
        matrix = np.eye(grid.ndim + 1)
        matrix[:-1, -1] = grid.frame @ (grid.millimetres(1, self.units) * np.array(distance) / grid.spacing)
        return matrix
