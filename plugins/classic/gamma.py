from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, Pointwise, PositiveRange, Power


@dataclass(eq=False, kw_only=True)
class RandGammad(Pointwise):
    """Bends the values by a power law, keeping both ends of the value range. It suits negative values too.

    Args:
        gamma: The exponent; above 1 darkens.
    """

    gamma: PositiveRange = (0.7, 1.5)

    example: ClassVar = {"gamma": (1.8, 2.2)}
    neutral: ClassVar = {"gamma": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"gamma": rng.uniform(*self.gamma)}

    def operation(self, image: ImageView, gamma: float) -> Power:
        return Power(gamma, image.low, image.span)
