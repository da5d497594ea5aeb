from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Filter, Grid, ImageView, NonNegativeRange, Params, Separable

from .gaussian import gaussian


@dataclass(eq=False, kw_only=True)
class RandMonaiSmoothd(Filter):
    """Smooths with the kernel of `RandGaussianSmoothd`. Edge voxels repeat outwards, so the border keeps its level.

    Args:
        sigma: A range for each of three axes, in that axis's voxels. Each draws its own.
    """

    sigma: tuple[NonNegativeRange, NonNegativeRange, NonNegativeRange] = ((0.25, 1.5),) * 3

    example: ClassVar = {"sigma": [(2, 3)] * 3}
    neutral: ClassVar = {"sigma": [0, 0, 0]}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"sigma": [rng.uniform(*bounds) for bounds in self.sigma[: grid.ndim]]}

    def operation(self, image: ImageView, sigma: list[float]) -> Separable:
        return gaussian(sigma)
