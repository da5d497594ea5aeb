from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Filter, Grid, ImageView, NonNegativeRange, Params, Separable


@dataclass(eq=False, kw_only=True)
class RandBlurd(Filter):
    """Smooths with a Gaussian that is round in physical space, so thick slices blur less across than within.

    Args:
        sigma: The standard deviation, in `units`.
    """

    sigma: NonNegativeRange = (0.5, 1.5)

    example: ClassVar = {"sigma": (2, 3)}
    neutral: ClassVar = {"sigma": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"sigma": rng.uniform(*self.sigma)}

    def operation(self, image: ImageView, sigma: float) -> Separable:
        return Separable.gaussian(image.grid.millimetres(sigma, self.units) / image.grid.spacing)
