from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Layer, Params, PositiveRange, Power, working_type

from ..blending import blended
from .spot import Local, profiles


@dataclass(eq=False, kw_only=True)
class RandLocalGammad(Local):
    """Applies `gamma` at a random point, and fades it out from there as a Gaussian.

    Args:
        gamma: The exponent; above 1 darkens.
    """

    gamma: PositiveRange = (0.5, 1.8)

    example: ClassVar = {"gamma": (3, 5), "extent": (0.15, 0.25)}
    neutral: ClassVar = {"gamma": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"gamma": rng.uniform(*self.gamma), **self.draw_spot(rng, grid)}

    def changed(self, values: np.ndarray, image: ImageView, gamma: float, **spot: Any) -> np.ndarray:
        if (power := Power(gamma, image.low, image.span)).is_identity:
            return values
        bent = Layer(image.name, values.astype(working_type(values.dtype), copy=False), image.grid, is_label=False)
        bent.adjust(power)
        return blended(values, bent.array, profiles(image.grid, **spot))
