from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Filter, Grid, ImageView, NonNegativeRange, Params, Separable


@dataclass(eq=False, kw_only=True)
class RandSharpend(Filter):
    """Raises the contrast at edges by unsharp masking: `x + amount * (x - blurred)`.

    Args:
        radius: The blur's standard deviation, in `units`.
        amount: How much of the detail is added again.
    """

    radius: NonNegativeRange = (0.5, 1.5)
    amount: NonNegativeRange = (0.25, 1.0)

    example: ClassVar = {"radius": (1.5, 2), "amount": (2, 3)}
    neutral: ClassVar = {"amount": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"radius": rng.uniform(*self.radius), "amount": rng.uniform(*self.amount)}

    def operation(self, image: ImageView, radius: float, amount: float) -> Separable:
        return Separable.gaussian(image.grid.millimetres(radius, self.units) / image.grid.spacing, mix=-amount)
