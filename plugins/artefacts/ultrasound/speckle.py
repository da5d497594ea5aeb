import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, NonNegativeRange, Params

from ..arguments import ShareRange, draw_seed
from ..fields import smooth_noise
from .echoes import Sonographic


@dataclass(eq=False, kw_only=True)
class RandSpeckled(Sonographic):
    """Multiplies the echoes by the interference of random scatterers, seen through the probe's point-spread function.

    The grains are wider than deep, and lie along the image's axes. The mean power is kept. Channels share the pattern.

    Args:
        amount: The scatterers' part of the amplitude. At 1 the speckle is fully developed, and Rayleigh-distributed.
        grain: The point-spread function's standard deviation in depth, in `units`.
        aspect: How many times as wide it is.
    """

    amount: ShareRange = (0.1, 0.5)
    grain: NonNegativeRange = (0.6, 1.2)
    aspect: NonNegativeRange = (1.5, 3)

    example: ClassVar = {"amount": (0.7, 1), "grain": (0.7, 1.2)}
    neutral: ClassVar = {"amount": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        drawn = {name: rng.uniform(*getattr(self, name)) for name in ("amount", "grain", "aspect")}
        return {**drawn, "seed": draw_seed(rng)}

    def changed(
        self, values: np.ndarray, image: ImageView, amount: float, grain: float, aspect: float, seed: int
    ) -> np.ndarray:
        if amount == 0:
            return values
        grid = image.grid
        widths = np.where(np.arange(grid.ndim) == self.depth_axis, 1, aspect) * grid.millimetres(grain, self.units)
        real, imaginary = smooth_noise(
            (2, *grid.shape), widths / grid.spacing, seed, image.stream, amount / math.sqrt(2)
        )

        def gain(slab: slice) -> np.ndarray:
            power = real[slab] + math.sqrt(1 - amount**2)
            power *= power
            power += imaginary[slab] ** 2
            return np.sqrt(power, out=power)

        return self.amplified(values, image, gain)
