from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Grid, ImageView, Params, Range

from ..arguments import draw_seed, within
from ..base import Artefact
from ..fields import uniform
from ..gain import LARGEST_LOG_GAIN, scaled

_PROBES = 17  # along each axis, where the field's size is measured


@dataclass(eq=False, kw_only=True)
class RandBiasd(Artefact):
    """Multiplies the signal by a coil's uneven sensitivity: the exponential of a random polynomial.

    The signal is the height above the bottom of the value range. All channels and images share the field.

    Args:
        strength: The largest logarithm of the gain, up or down: 0.3 gives gains between 0.74 and 1.35.
        degree: The polynomial's. A higher one gives more hills.
    """

    strength: Annotated[Range, within(0, LARGEST_LOG_GAIN)] = (0, 0.4)
    degree: Annotated[int, Field(ge=1, le=8)] = 3

    example: ClassVar = {"strength": (0.8, 1)}
    neutral: ClassVar = {"strength": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"strength": rng.uniform(*self.strength), "seed": draw_seed(rng)}

    def changed(self, values: np.ndarray, image: ImageView, strength: float, seed: int) -> np.ndarray:
        shape = image.grid.shape
        if strength == 0 or max(shape) == 1:
            return values
        orders = np.indices([min(self.degree + 1, size) for size in shape]).sum(0)
        terms = (2 * uniform(seed, orders.shape) - 1) * (orders <= self.degree)
        terms.flat[0] = 0
        bases = [_legendre(size, count) for size, count in zip(shape, terms.shape, strict=True)]
        probes = [_legendre(min(size, _PROBES), count) for size, count in zip(shape, terms.shape, strict=True)]
        terms *= strength / np.abs(_evaluated(terms, probes)).max()
        return scaled(values, bases[0].T, _evaluated(np.moveaxis(terms, 0, -1), bases[1:]), image.low)


@lru_cache(maxsize=256)
def _legendre(size: int, count: int) -> np.ndarray:
    return np.ascontiguousarray(legvander(np.linspace(-1, 1, size), count - 1).T)


def _evaluated(terms: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
    """Each basis takes the first axis of `terms` away, and adds its positions as the last."""
    for basis in bases:
        terms = (terms.reshape(len(basis), -1).T @ basis).reshape(*terms.shape[1:], -1)
    return terms
