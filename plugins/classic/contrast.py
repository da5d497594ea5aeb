from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Grid, ImageView, Linear, NonNegativeRange, Params, Pointwise


@dataclass(eq=False, kw_only=True)
class RandContrastd(Pointwise):
    """Stretches the values about their mean, which is taken over all channels.

    Args:
        factor: Above 1 raises the contrast.
    """

    factor: NonNegativeRange = (0.8, 1.2)

    example: ClassVar = {"factor": (1.4, 1.6)}
    neutral: ClassVar = {"factor": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"factor": rng.uniform(*self.factor)}

    def operation(self, image: ImageView, factor: float) -> Linear:
        return Linear(factor, (1 - factor) * image.mean)
