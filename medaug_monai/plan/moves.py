"""What a geometric step can do, in voxel indices.

`pull` is the matrix from an index after the move to the index before it: the direction in which voxels are fetched.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..kernels import cpu
from ..kernels.operations import MOST_VOXELS, Sampling, is_axis_permutation
from .grid import Grid, Matrix

_INVERSE_ITERATIONS = 20


def shift_matrix(offset: np.ndarray | tuple[int, ...]) -> Matrix:
    matrix = np.eye(len(offset) + 1)
    matrix[:-1, -1] = offset
    return matrix


@dataclass(frozen=True)
class Motion:
    """An affine map of the anatomy within its grid."""

    pull: Matrix

    @classmethod
    def about_centre(cls, grid: Grid, matrix: Matrix) -> "Motion":
        """From a matrix that moves anatomy, in millimetres from the centre. It may be homogeneous."""
        axes = grid.ndim
        matrix = np.asarray(matrix, float)
        if matrix.shape not in ((axes, axes), (axes + 1, axes + 1)) or not np.isfinite(matrix).all():
            raise InputError(f"expected a finite {axes}x{axes} or homogeneous matrix, not {matrix.tolist()}")
        try:
            back = grid.inverse_frame @ np.linalg.inv(matrix[:axes, :axes])
        except np.linalg.LinAlgError:
            raise InputError(f"the matrix {matrix.tolist()} flattens the image") from None
        pull = np.eye(axes + 1)
        pull[:-1, :-1] = linear = back @ grid.frame
        pull[:-1, -1] = grid.centre - linear @ grid.centre
        if len(matrix) > axes:
            pull[:-1, -1] -= back @ matrix[:axes, -1]
        elif np.abs(linear - (whole := linear.round())).max() < 1e-6 and is_axis_permutation(whole):
            # A quarter turn of an odd side onto an even one falls between voxels; half a voxel over, it is a copy.
            pull[:-1, :-1], pull[:-1, -1] = whole, np.floor(grid.centre - whole @ grid.centre)
        return cls(pull)

    def carry(self, point: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.pull, np.append(point, 1))[:-1]

    def inverse(self, before: Grid) -> "Motion":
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

    def carry(self, point: np.ndarray) -> np.ndarray:
        return point - self.start

    def inverse(self, before: Grid) -> "Crop":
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
        on_lattice = Sampling(sampling.matrix / self.steps[:, None], sampling.shape, offsets, sampling.steps, 1e30)
        return cpu.warp(np.asarray(self.field, np.float32), on_lattice, 0, nearest=False)

    def carry(self, point: np.ndarray) -> np.ndarray:
        moved = point
        for _ in range(_INVERSE_ITERATIONS // 4):
            node = (moved / self.steps)[:, None]
            moved = point - [ndimage.map_coordinates(part, node, order=1, mode="nearest")[0] for part in self.field]
        return moved

    def inverse(self, before: Grid) -> "Displacement":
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
