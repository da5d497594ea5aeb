from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Axes, Geometric, Grid, Matrix, Params, PositiveRange


@dataclass(eq=False, kw_only=True)
class RandScalingd(Geometric):
    """Zooms in or out about the image's centre. The grid keeps its size.

    Args:
        factor: Above 1 enlarges the anatomy.
        axes: The axes to scale. By default all.
        isotropic: Whether the axes share one factor, or each draws its own.
    """

    factor: PositiveRange = (0.9, 1.1)
    axes: Axes = None
    isotropic: bool = True

    example: ClassVar = {"factor": (1.25, 1.4)}
    neutral: ClassVar = {"factor": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        shared, factors = rng.uniform(*self.factor), [1.0] * grid.ndim
        for axis in grid.axes(self.axes):
            factors[axis] = shared if self.isotropic else rng.uniform(*self.factor)
        return {"factor": factors}

    def matrix(self, grid: Grid, factor: list[float]) -> Matrix:
        return np.diag(factor)
