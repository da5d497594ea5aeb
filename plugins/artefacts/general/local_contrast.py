import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, Range

from ..arguments import within
from ..fields import outer
from ..gain import scaled
from .spot import Local, profiles

_PROBES = 4096  # about how many voxels the spot's mean is taken from


@dataclass(eq=False, kw_only=True)
class RandLocalContrastd(Local):
    """Stretches the values at a random point, about each channel's mean there, and fades that out as a Gaussian.

    Args:
        factor: Above 1 raises the contrast.
    """

    factor: Annotated[Range, within(0.01, 100)] = (0.5, 1.6)

    example: ClassVar = {"factor": (3, 4), "extent": (0.15, 0.25)}
    neutral: ClassVar = {"factor": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"factor": rng.uniform(*self.factor), **self.draw_spot(rng, grid)}

    def changed(self, values: np.ndarray, image: ImageView, factor: float, **spot: Any) -> np.ndarray:
        along = profiles(image.grid, **spot)
        if factor == 1 or not all(profile.any() for profile in along):
            return values
        return scaled(values, math.log(factor) * along[0][:, None], outer(along[1:])[None], _means(values, along))


def _means(values: np.ndarray, along: list[np.ndarray]) -> np.ndarray:
    """Each channel's, weighted by the spot, over its finite values on a lattice."""
    lattice, per_axis = [], round(_PROBES ** (1 / len(along)))
    for profile in along:
        inside = np.flatnonzero(profile > profile.max() / 1000)
        stride = -(-len(inside) // per_axis)
        lattice.append(slice(inside[0] + (len(inside) - 1) % stride // 2, inside[-1] + 1, stride))
    probes = values[:, *lattice].reshape(len(values), -1)
    weights = outer([profile[part] for profile, part in zip(along, lattice, strict=True)]).ravel() * np.isfinite(probes)
    return (np.where(weights, probes, 0) * weights).sum(1) / np.maximum(weights.sum(1), 1e-300)
