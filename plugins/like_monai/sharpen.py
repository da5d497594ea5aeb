from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.random import Generator

from medaug_monai import Filter, Grid, ImageView, NonNegativeRange, Params, Range

from .gaussian import gaussian

Sigmas = tuple[NonNegativeRange, NonNegativeRange, NonNegativeRange]


@dataclass(eq=False, kw_only=True)
class RandMonaiSharpend(Filter):
    """Smooths, then adds the detail that a second smoothing would remove, as `RandGaussianSharpend` does.

    Args:
        first: The first smoothing's sigma: a range for each of three axes, in that axis's voxels.
        second: The second's.
        towards_first: For each axis, whether the second sigma is drawn between `second` and the first sigma.
        alpha: How much of the detail is added.
    """

    first: Sigmas = ((0.5, 1.0),) * 3
    second: Sigmas = (0.5,) * 3
    towards_first: tuple[bool, bool, bool] = (True,) * 3
    alpha: Range = (10, 30)

    example: ClassVar = {"alpha": (10, 15)}
    neutral: ClassVar = {"first": [0, 0, 0], "alpha": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        first, second = ([rng.uniform(*bounds) for bounds in each[: grid.ndim]] for each in (self.first, self.second))
        for axis in range(grid.ndim):
            second[axis] += self.towards_first[axis] * rng.random() * (first[axis] - second[axis])
        return {"first": first, "second": second, "alpha": rng.uniform(*self.alpha)}

    def operation(self, image: ImageView, first: list[float], second: list[float], alpha: float) -> list[Any]:
        return [gaussian(first), gaussian(second, mix=-alpha)]
