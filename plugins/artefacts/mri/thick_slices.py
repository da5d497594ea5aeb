from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Axes, Grid, ImageView, Params, PositiveRange

from ..base import Artefact
from .coarsening import coarsened
from .encoding import draw_axis, encoded_axes


@dataclass(eq=False, kw_only=True)
class RandThickSlicesd(Artefact):
    """Averages one axis into thick slices, which start at a random place, then interpolates linearly back.

    Slices that are already that thick stay as they are.

    Args:
        thickness: In `units`.
        axes: The slices are stacked along one of these. By default that of the image's own thick slices, or else any.
    """

    thickness: PositiveRange = (1.5, 4)
    axes: Axes = None

    example: ClassVar = {"thickness": (7, 10)}
    neutral: ClassVar = {"thickness": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        thick = [axis for axis in grid.long_axes if axis not in encoded_axes(grid)]
        axis = draw_axis(rng, grid, self.axes or thick or None)
        return {"thickness": rng.uniform(*self.thickness), "axis": axis, "phase": rng.random()}

    def changed(self, values: np.ndarray, image: ImageView, thickness: float, axis: int, phase: float) -> np.ndarray:
        return coarsened(
            values, {axis: image.grid.millimetres(thickness, self.units) / image.grid.spacing[axis]}, phase
        )
