from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Grid, ImageView, Params, SignedRange

from ..arguments import draw_many, within
from .beams import Beamed
from .echoes import NEPERS_PER_DECIBEL


@dataclass(eq=False, kw_only=True)
class RandDepthGaind(Beamed):
    """Amplifies each depth differently, as the time-gain sliders do, or tissue that attenuates more than expected.

    Args:
        gain: Each slider's, in decibels.
        sliders: Their number. They are evenly spaced from the probe to the bottom, and joined by straight lines.
    """

    gain: Annotated[SignedRange, within(-100, 100)] = (-5, 5)
    sliders: Annotated[int, Field(ge=1, le=64)] = 4

    example: ClassVar = {"gain": 15}
    neutral: ClassVar = {"gain": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"gains": draw_many(rng, self.gain, self.sliders).tolist()}

    def changed(self, values: np.ndarray, image: ImageView, gains: list[float]) -> np.ndarray:
        sliders = np.linspace(0, 1, len(gains))

        def gain(slab: slice) -> np.ndarray:
            decibels = np.interp(self.beams(image.grid, slab).depth, sliders, gains)
            return np.exp(decibels.astype(np.float32) * NEPERS_PER_DECIBEL)

        return self.amplified(values, image, gain) if any(gains) else values
