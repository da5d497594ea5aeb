from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, PositiveRange

from ..base import Artefact
from .coarsening import coarsened


@dataclass(eq=False, kw_only=True)
class RandLowResolutiond(Artefact):
    """Averages the image into larger voxels, then interpolates linearly back onto its grid. Nothing shifts.

    An axis whose voxels are already that large stays as it is.

    Args:
        voxel_size: The side of the larger voxels, in `units`.
    """

    voxel_size: PositiveRange = (1, 2)

    example: ClassVar = {"voxel_size": (4, 6)}
    neutral: ClassVar = {"voxel_size": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"voxel_size": rng.uniform(*self.voxel_size)}

    def changed(self, values: np.ndarray, image: ImageView, voxel_size: float) -> np.ndarray:
        widths = image.grid.millimetres(voxel_size, self.units) / image.grid.spacing
        return coarsened(values, dict(enumerate(widths.tolist())), phase=0)
