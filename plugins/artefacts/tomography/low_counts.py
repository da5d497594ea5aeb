from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, NonNegativeRange, Params, kernel

from ..arguments import draw_seed
from ..base import Artefact
from ..fields import smooth_noise
from ..signal import Signal


@dataclass(eq=False, kw_only=True)
class RandLowCountsd(Artefact):
    """Adds the blotchy noise of a short or low-dose PET or SPECT scan, without blurring the anatomy.

    As with counts, its variance is in proportion to the uptake, the mean uptake is kept, and none becomes negative.
    The uptake is the height above the bottom of the value range. Channels share the noise.

    Args:
        std: The standard deviation at the top of the value range, as a fraction of the range.
        grain: The standard deviation of the reconstruction's Gaussian filter, which sizes the blotches, in `units`.
    """

    std: NonNegativeRange = (0, 0.04)
    grain: NonNegativeRange = (0.6, 1.2)

    example: ClassVar = {"std": (0.1, 0.15), "grain": (1, 2)}
    neutral: ClassVar = {"std": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"std": rng.uniform(*self.std), "grain": rng.uniform(*self.grain), "seed": draw_seed(rng)}

    def changed(self, values: np.ndarray, image: ImageView, std: float, grain: float, seed: int) -> np.ndarray:
        if std == 0 or image.span == 0:
            return values
        sigmas = image.grid.millimetres(grain, self.units) / image.grid.spacing
        noise, half_variance = smooth_noise((1, *image.grid.shape), sigmas, seed, image.stream)[0], std**2 / 2
        return Signal(values, image).changed_in_slabs(
            lambda uptake, slab: _count(uptake, noise[slab].ravel(), np.float32(half_variance))
        )


@kernel
def _count(uptake: np.ndarray, noise: np.ndarray, half_variance: Any) -> None:
    """The root of a count is nearly normal. `(root + spread * noise)**2` is given the right mean and variance."""
    for channel in range(len(uptake)):
        for i in range(noise.size):
            mean = uptake[channel, i]
            steady = min(np.sqrt(max(mean * (mean - half_variance), np.float32(0))), mean)
            root = np.sqrt(steady) + np.sqrt(mean - steady) * noise[i]
            uptake[channel, i] = root * root
