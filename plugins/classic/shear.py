from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Axes, Geometric, Grid, InputError, Matrix, Params, SignedRange


@dataclass(eq=False, kw_only=True)
class RandSheard(Geometric):
    """Slides the anatomy along one axis, in proportion to its position along another.

    Args:
        amount: The slide per unit of distance from the centre: 0.2 leans by about 11 degrees.
        axes: The axis that slides, then the axis that it depends on. By default a random pair.
    """

    amount: SignedRange = (-0.1, 0.1)
    axes: Axes = None

    example: ClassVar = {"amount": (0.25, 0.35)}
    neutral: ClassVar = {"amount": 0}

    def check(self) -> None:
        if self.axes is not None and len(set(self.axes)) != 2:
            raise InputError(f"axes: a shear takes two different axes, not {self.axes}")

    def sample(self, rng: Generator, grid: Grid) -> Params:
        axes = grid.axes(self.axes) if self.axes else rng.permutation(grid.long_axes)[:2].tolist()
        if self.axes and len(axes) < 2:
            raise InputError(f"axes: {self.axes} are the same axis of this image")
        return {"amount": rng.uniform(*self.amount), "axes": axes}

    def matrix(self, grid: Grid, amount: float, axes: list[int]) -> Matrix:
        matrix = np.eye(grid.ndim)
        if len(axes) == 2:  # a single row of voxels has nothing to slide against
            matrix[axes[0], axes[1]] = amount
        return matrix
