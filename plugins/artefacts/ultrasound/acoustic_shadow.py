from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, Range

from ..arguments import ShareRange, within
from .beams import Beamed, WidthRange
from .echoes import NEPERS_PER_DECIBEL

_ONSET = 0.08  # of the image's depth: the thickness of what absorbs the sound


@dataclass(eq=False, kw_only=True)
class RandAcousticShadowd(Beamed):
    """Weakens a bundle of beams from some depth on, as a rib, a calcification or a gap in the gel does.

    The anatomy in the shadow keeps its label, so a loss near the dynamic range asks for what cannot be seen.

    Args:
        loss: In decibels. Below 0 it gives the enhancement that lies behind fluid.
        width: The shadow's, as a fraction of the image's.
        depth: Where it starts, as a fraction of the image's depth.
    """

    loss: Annotated[Range, within(-100, 100)] = (4, 15)
    width: WidthRange = (0.08, 0.3)
    depth: ShareRange = (0, 0.5)

    example: ClassVar = {"loss": (20, 30), "depth": (0, 0.25)}
    neutral: ClassVar = {"loss": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        drawn = {name: rng.uniform(*getattr(self, name)) for name in ("loss", "width", "depth")}
        return {**drawn, "centre": self.draw_centre(rng, grid)}

    def changed(
        self, values: np.ndarray, image: ImageView, loss: float, width: float, depth: float, centre: list[float]
    ) -> np.ndarray:
        def gain(slab: slice) -> np.ndarray:
            beams = self.beams(image.grid, slab)
            absorbed = np.clip((beams.depth - depth) / _ONSET, 0, 1) * (loss * NEPERS_PER_DECIBEL)
            return np.exp(-absorbed * beams.bundle(centre, width))

        return self.amplified(values, image, gain) if loss else values
