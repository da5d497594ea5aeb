import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Displacement, Geometric, Grid, Move, NonNegativeRange, Params

_NODES_PER_CELL = 8
_STEEPEST = 0.7  # under 1, no two points can meet: nothing folds, and iteration finds the inverse


@dataclass(eq=False, kw_only=True)
class RandElasticd(Geometric):
    """Bends the anatomy with a smooth random field, a cubic B-spline, that never folds.

    Args:
        magnitude: The largest displacement, in `units`.
        spacing: The distance between control points, in `units`; by default a quarter of the longest side.
            It widens by itself where the field would otherwise come near to folding.
    """

    magnitude: NonNegativeRange = (0, 5)
    spacing: Annotated[float, Field(gt=0)] | None = None

    example: ClassVar = {"magnitude": (0.04, 0.05), "spacing": 0.2, "units": "fraction"}
    neutral: ClassVar = {"magnitude": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"magnitude": rng.uniform(*self.magnitude), "seed": int(rng.integers(2**53))}

    def moves(self, grid: Grid, magnitude: float, seed: int) -> list[Move]:
        if magnitude == 0:
            return []
        largest = grid.millimetres(magnitude, self.units)
        asked = grid.millimetres(self.spacing, self.units) if self.spacing else grid.millimetres(0.25, "fraction")
        cell = max(asked, 3 * largest, grid.millimetres(2, "voxels"))
        while True:
            steps = np.clip(cell / _NODES_PER_CELL / grid.spacing, 1, np.maximum(np.subtract(grid.shape, 1), 1))
            field = _spline_field(grid, steps, cell, seed)
            field *= largest / _longest(field)
            slopes = [_longest(np.diff(field, axis=a + 1)) / (steps[a] * grid.spacing[a]) for a in grid.long_axes]
            if math.hypot(*slopes) < _STEEPEST:
                return [Displacement(np.einsum("ij,j...->i...", grid.inverse_frame.astype(np.float32), field), steps)]
            cell *= 1.25


def _longest(vectors: np.ndarray) -> float:
    return math.sqrt(np.einsum("i...,i...->...", vectors, vectors).max(initial=0))


def _spline_field(grid: Grid, steps: np.ndarray, cell: float, seed: int) -> np.ndarray:
    """Random vectors `cell` millimetres apart, smoothed onto a lattice with a node every `steps` voxels."""
    bases = []
    for size, step, spacing in zip(grid.shape, steps, grid.spacing, strict=True):
        nodes = np.arange(math.ceil((size - 1) / step) + 1) * (step * spacing / cell)
        distance = np.abs(nodes - np.arange(-1, int(nodes[-1]) + 3)[:, None])
        bases.append((np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3).astype(np.float32))
    shape = grid.ndim, *map(len, bases)
    # NumPy keeps a bit generator's raw stream the same in every release, so old records replay.
    field = (np.random.PCG64(seed).random_raw(shape) * 2.0**-63 - 1).astype(np.float32)
    field[[axis for axis in range(grid.ndim) if axis not in grid.long_axes]] = 0
    for basis in bases:
        field = np.tensordot(field, basis, (1, 0))
    return field
