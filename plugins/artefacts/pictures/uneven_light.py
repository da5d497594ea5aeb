from dataclasses import dataclass
from functools import reduce
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, Range

from ..arguments import within
from ..base import Artefact
from ..gain import scaled


@dataclass(eq=False, kw_only=True)
class RandUnevenLightd(Artefact):
    """Multiplies the signal by light that falls from one side and fades away from a point near the centre.

    The signal is the height above the bottom of the value range, so a black surround stays black.

    Args:
        gradient: The logarithm of the gain on the brighter side, half the longest side from that point.
        vignette: The logarithm of the loss at that distance, which grows with its square. Below 0 the rim is brighter.
    """

    gradient: Annotated[Range, within(-1, 1)] = (0, 0.25)
    vignette: Annotated[Range, within(-1, 1)] = (0, 0.25)

    example: ClassVar = {"gradient": (0.4, 0.6), "vignette": (0.3, 0.6)}
    neutral: ClassVar = {"gradient": 0, "vignette": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        direction = np.zeros(grid.ndim)
        direction[grid.long_axes] = rng.normal(size=len(grid.long_axes))
        slopes = direction * rng.uniform(*self.gradient) / np.linalg.norm(direction)
        centre = rng.uniform(0.35, 0.65, grid.ndim).tolist()
        return {"slopes": slopes.tolist(), "vignette": rng.uniform(*self.vignette), "centre": centre}

    def changed(
        self, values: np.ndarray, image: ImageView, slopes: list[float], vignette: float, centre: list[float]
    ) -> np.ndarray:
        if not any(slopes) and not vignette:
            return values
        grid, logs = image.grid, []
        for size, spacing, slope, share in zip(grid.shape, grid.spacing, slopes, centre, strict=True):
            place = (np.arange(size) - share * (size - 1)) * (spacing / grid.millimetres(0.5, "fraction"))
            logs.append(place * (slope - vignette * place))
        plane = reduce(np.add.outer, logs[1:])
        weights, basis = np.ones((len(logs[0]), 2), np.float32), np.ones((2, *plane.shape), np.float32)
        weights[:, 0], basis[1] = logs[0], plane
        return scaled(values, weights, basis, image.low)
