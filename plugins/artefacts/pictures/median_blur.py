import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, InputError, NonNegativeRange, Params

from ..base import Artefact
from .medians import box_medians

_LARGEST_WINDOW = 729


@dataclass(eq=False, kw_only=True)
class RandMedianBlurd(Artefact):
    """Replaces each voxel with the median of a box around it, as denoising software does. Edges stay sharp.

    Lines thinner than the radius vanish while their label stays, so it does not suit fine vessels.

    Args:
        radius: Half the box's side in `units`, rounded to whole voxels on each axis: 1 gives 3 x 3. A box holds at
            most 729 voxels.
    """

    radius: NonNegativeRange = 1

    example: ClassVar = {"radius": (2, 4)}
    neutral: ClassVar = {"radius": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        self._radii(grid, self.radius[1])  # fails on every call, not on one in many
        return {"radius": rng.uniform(*self.radius)}

    def _radii(self, grid: Grid, radius: float) -> list[int]:
        reach = grid.millimetres(radius, self.units)
        radii = [int(reach / step + 0.5) * (size > 1) for size, step in zip(grid.shape, grid.spacing, strict=True)]
        if (count := math.prod(2 * r + 1 for r in radii)) > _LARGEST_WINDOW:
            raise InputError(f"radius: {radius:g} gives a box of {count:,} voxels, past the limit of {_LARGEST_WINDOW}")
        return radii

    def changed(self, values: np.ndarray, image: ImageView, radius: float) -> np.ndarray:
        radii = self._radii(image.grid, radius)
        return box_medians(values, radii) if any(radii) else values
