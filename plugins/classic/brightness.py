from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Grid, ImageView, Linear, Params, Pointwise, SignedRange


@dataclass(eq=False, kw_only=True)
class RandBrightnessd(Pointwise):
    """Adds one amount to every voxel.

    Args:
        shift: As a fraction of the value range.
    """

    shift: SignedRange = (-0.1, 0.1)

    example: ClassVar = {"shift": (0.15, 0.2)}
    neutral: ClassVar = {"shift": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"shift": rng.uniform(*self.shift)}

    def operation(self, image: ImageView, shift: float) -> Linear:
        return Linear(offset=shift * image.span)
