from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Axes, Grid, ImageView, Params, Range

from ..arguments import draw_whole, within
from ..base import Artefact
from .averaging import mixed_along
from .encoding import draw_axis


@dataclass(eq=False, kw_only=True)
class RandGhostingd(Artefact):
    """Adds faint copies of the anatomy, evenly spaced along the phase-encoding axis, as a pulse or breathing does.

    That is what a periodic change of the k-space lines' amplitude gives. The anatomy stays brighter than its ghosts.

    Args:
        intensity: The share of the signal that goes into the ghosts, at most 0.45.
        count: The number of ghosts.
        axes: The phase-encoding axis is one of these. By default any but that of thick slices.
    """

    intensity: Annotated[Range, within(0, 0.45)] = (0.05, 0.25)
    count: Annotated[Range, within(1, 32, whole=True)] = (1, 4)
    axes: Axes = None

    example: ClassVar = {"intensity": (0.3, 0.4), "count": (1, 3)}
    neutral: ClassVar = {"intensity": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        intensity, count = rng.uniform(*self.intensity), draw_whole(rng, self.count)
        return {"intensity": intensity, "count": count, "axis": draw_axis(rng, grid, self.axes)}

    def changed(self, values: np.ndarray, image: ImageView, intensity: float, count: int, axis: int) -> np.ndarray:
        if intensity == 0:
            return values
        size = image.grid.shape[axis]
        sources = (np.arange(size) + np.rint(np.arange(count + 1) * size / (count + 1)).astype(int)[:, None]) % size
        weights = np.full(sources.shape, intensity / count)
        weights[0] = 1 - intensity
        return mixed_along(values, axis, (sources, weights))
