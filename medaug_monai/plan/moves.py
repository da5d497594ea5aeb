"""What a geometric step can do, in voxel indices.

`pull` is the matrix from an index after the move to the index before it: the direction in which voxels are fetched.
`carry` goes the other way, for points whose last axis holds the indices.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.linalg.lapack import dgesv

from ..errors import InputError
from ..kernels import cpu
from ..kernels.operations import BOUNDLESS, MOST_VOXELS, Sampling, is_axis_permutation
from .grid import Grid, Matrix

_INVERSE_ITERATIONS = 20
_CARRY_ITERATIONS, _CARRY_TOLERANCE = 60, 1e-4  # in voxels


@cache
def identity(axes: int) -> Matrix:
    """Homogeneous and shared; a copy of it takes a tenth of the time of `np.eye`."""
    matrix = np.eye(axes + 1)
    matrix.flags.writeable = False
    return matrix


def shift_matrix(offset: np.ndarray | tuple[int, ...]) -> Matrix:
    matrix = identity(len(offset)).copy()
    matrix[:-1, -1] = offset
    return matrix


@dataclass(frozen=True)
class Motion:
    """An affine map of the anatomy within its grid."""

    pull: Matrix

    @classmethod
    def about_centre(cls, grid: Grid, matrix: Matrix) -> Motion:
        """From a matrix that moves anatomy, in millimetres from the centre. It may be homogeneous."""
        axes = grid.ndim
        matrix = np.asarray(matrix, float)
        is_square = matrix.shape in ((axes, axes), (axes + 1, axes + 1))
        if not (is_square and math.isfinite(sum(matrix.ravel().tolist()))):
            raise InputError(f"expected a finite {axes}x{axes} or homogeneous matrix, not {matrix.tolist()}")
        push = identity(axes).copy()
        push[:axes, : len(matrix)] = matrix[:axes]
        *_, back, is_singular = dgesv(push, grid.to_centred)  # NumPy's solve spends most of its time on checks
        if is_singular:
            raise InputError(f"the matrix {matrix.tolist()} flattens the image")
        pull = grid.from_centred.dot(back)
        if len(matrix) == axes and abs(math.remainder(pull.item(0), 1)) < 1e-6:
            whole = pull[:-1, :-1].round()
            # A quarter turn of an odd side onto an even one falls between voxels; half a voxel over, it is a copy.
            if np.abs(pull[:-1, :-1] - whole).max() < 1e-6 and is_axis_permutation(whole.tolist()):
                pull[:-1, :-1], pull[:-1, -1] = whole, np.floor(grid.centre - whole @ grid.centre)
        return cls(pull)

    def carry(self, points: np.ndarray) -> np.ndarray:
        return (points - self.pull[:-1, -1]) @ np.linalg.inv(self.pull[:-1, :-1]).T

    def inverse(self, before: Grid) -> Motion:
        return Motion(np.linalg.inv(self.pull))


@dataclass(frozen=True)
class Crop:
    """A new grid of `shape`, whose first voxel is `start` in the old one. It may reach outside."""

    start: tuple[int, ...]
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        if min(self.shape) < 1 or math.prod(self.shape) > MOST_VOXELS:
            raise InputError(f"size: {self.shape} is not between 1 and {MOST_VOXELS:,} voxels")

    @property
    def pull(self) -> Matrix:
        return shift_matrix(self.start)

    def carry(self, points: np.ndarray) -> np.ndarray:
        return points - self.start

    def inverse(self, before: Grid) -> Crop:
        return Crop(tuple(-index for index in self.start), before.shape)


@dataclass(frozen=True)
class Displacement:
    """The voxel at `p` comes from `p + field(p)`.

    `field` is shaped (axes, *lattice), in voxels, with a node every `steps` voxels and linear interpolation between.
    To have an inverse, it must change by less than one voxel per voxel.
    """

    field: np.ndarray
    steps: np.ndarray

    def at(self, sampling: Sampling) -> np.ndarray:
        """The field at the voxel indices that `sampling` yields, with its edge repeated outwards."""
        offsets = sampling.offsets
        if offsets is not None:
            offsets = offsets / self.steps.astype(np.float32).reshape(-1, *[1] * len(self.steps))
        on_lattice = Sampling(sampling.matrix / self.steps[:, None], sampling.shape, offsets, sampling.steps, BOUNDLESS)
        return cpu.warp(np.asarray(self.field, np.float32), on_lattice, 0, nearest=False)

    def carry(self, points: np.ndarray) -> np.ndarray:
        """Solves `moved + field(moved) = points` by iteration."""
        moved = rows = points.reshape(-1, len(self.steps))
        for _ in range(_CARRY_ITERATIONS):
            nodes = (moved / self.steps).T
            field = [ndimage.map_coordinates(part, nodes, order=1, mode="nearest") for part in self.field]
            before, moved = moved, rows - np.transpose(field)
            if not (np.abs(moved - before) > _CARRY_TOLERANCE).any():
                break
        return moved.reshape(points.shape)

    def inverse(self, before: Grid) -> Displacement:
        """Solves `back(p) = -field(p + back(p))` by iteration."""
        axes = len(self.steps)
        nodes, back = np.eye(axes, axes + 1) * self.steps[:, None], -self.field
        for _ in range(_INVERSE_ITERATIONS):
            back = -self.at(Sampling(nodes, self.field.shape[1:], back, (1,) * axes))
        return Displacement(back, self.steps)


@dataclass(frozen=True)
class Window:
    """Everything outside this box becomes padding. The grid stays."""

    start: tuple[int, ...]
    shape: tuple[int, ...]


@dataclass(frozen=True)
class SwapLabels:
    """The two label values of each pair trade places, as left and right do in a mirror."""

    pairs: tuple[tuple[int, int], ...]


Move = Motion | Crop | Displacement | Window | SwapLabels
