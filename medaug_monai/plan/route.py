"""Joins neighbouring moves into one sampling."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from ..kernels.operations import BOUNDLESS, Sampling
from .grid import Grid, Matrix
from .moves import Crop, Displacement, Motion, Move, SwapLabels, Window, identity

_SAME_VOXEL = 1e-3  # a sampling this near to whole indices everywhere is taken as a copy
_AFFINE = Motion, Crop

Edges = Literal[
    "fill", "border", "reflection"
]  # beyond an image lies one value, its nearest voxel, or its mirror image


class Route:
    """The moves from a first grid to a last one."""

    def __init__(self, grid: Grid) -> None:
        self.moves: list[Move] = []
        self.grid, self.grids = grid, [grid]  # the last one, and all
        self.origin = np.zeros(grid.ndim)  # the last grid's first voxel, as an index of the first grid
        self.swaps: list[tuple[int, int]] = []
        self.has_windows = False
        self.edges: Edges = "fill"  # set before the first sampling
        self._joined: Sampling | None = None  # shared by a sample's layers

    def add(self, move: Move) -> None:
        if isinstance(move, Crop):
            self.grid, self.origin = self.grid.cropped(move.start, move.shape), self.origin + move.start
        elif isinstance(move, SwapLabels):
            self.swaps += move.pairs
        elif isinstance(move, Window):
            self.has_windows = True
        self.moves.append(move)
        self.grids.append(self.grid)
        self._joined = None

    def sampling(self, lead: Matrix | None = None) -> Sampling:
        """`lead` is the pull from the first grid to an array that has not been resampled onto it yet."""
        if lead is None:
            if self._joined is None:
                self._joined = _join(self.moves, self.grid.shape)
                if self.edges != "fill" and self._joined.may_leave(self.grids[0].shape):
                    self._joined = self._unbounded(self._joined)
            return self._joined
        # The first grid's outermost voxels may reach past a finer source; they still belong to the image.
        margin = 0.5 * np.maximum(1, np.linalg.norm(lead[:-1, :-1], axis=1)) + _SAME_VOXEL
        sampling = _join([Motion(lead), *self.moves], self.grid.shape, margin)
        return sampling if self.edges == "fill" else self._unbounded(sampling)

    def _unbounded(self, sampling: Sampling) -> Sampling:
        return replace(sampling, margin=BOUNDLESS, reflects=self.edges == "reflection")

    def windows(self) -> Iterator[tuple[Window, Sampling]]:
        """Each window, with the sampling from the last grid into its box."""
        for index, move in enumerate(self.moves):
            if isinstance(move, Window):
                into_box = Crop(tuple(-edge for edge in move.start), self.grids[index].shape)
                yield move, _join([into_box, *self.moves[index:]], self.grid.shape)

    def carry(self, point: np.ndarray) -> np.ndarray | None:
        """Where a point of the first grid ends up, or None if it is lost on the way."""
        for move in self.moves:
            if isinstance(move, Motion | Crop | Displacement):
                point = move.carry(point)
            elif isinstance(move, Window) and not _within(point - move.start, move.shape):
                return None
        return point if _within(point, self.grid.shape) else None

    def inverse(self) -> Route:
        back = Route(self.grid)
        for move, before in zip(reversed(self.moves), reversed(self.grids[:-1]), strict=True):
            if not isinstance(move, Window):
                back.add(move if isinstance(move, SwapLabels) else move.inverse(before))
        return back


def _within(point: np.ndarray, shape: tuple[int, ...]) -> bool:
    return bool(((point >= -0.5) & (point < np.array(shape) - 0.5)).all())


def _lattice_steps(moves: Sequence[Move], axes: int) -> np.ndarray:
    """Output voxels between nodes: as fine as the finest displacement looks from the output."""
    linear, steps = np.eye(axes), np.full(axes, np.inf)
    for move in reversed(moves):
        if isinstance(move, Motion):
            linear = move.pull[:-1, :-1] @ linear
        elif isinstance(move, Displacement):
            steps = np.minimum(steps, 1 / np.linalg.norm(linear / move.steps[:, None], axis=0))
    steps[-1] = 1
    return np.maximum(steps, 1)


def _join(moves: Sequence[Move], shape: tuple[int, ...], margin: np.ndarray | float = 0.5) -> Sampling:
    """Walks from the output back to the source, keeping a matrix and what displacements add to it."""
    axes = len(shape)
    matrix, offsets, steps = identity(axes), None, (1.0,) * axes
    for move in reversed(moves):
        if isinstance(move, _AFFINE):
            matrix = move.pull if matrix is identity(axes) else move.pull.dot(matrix)
            if offsets is not None and isinstance(move, Motion):
                offsets = np.einsum("ij,j...->i...", move.pull[:-1, :-1].astype(np.float32), offsets)
        elif isinstance(move, Displacement):
            steps = tuple(_lattice_steps(moves, axes).tolist())
            lattice = tuple((np.ceil((np.array(shape) - 1) / steps).astype(int) + 1).tolist())
            field = move.at(Sampling(matrix[:-1] * np.append(steps, 1), lattice, offsets, (1,) * axes))
            offsets = field if offsets is None else offsets + field
    sampling = Sampling(matrix[:-1], shape, offsets, steps, margin)
    if offsets is None and not sampling.is_whole and _is_nearly_whole(sampling.matrix, shape):
        return replace(sampling, matrix=sampling.matrix.round())
    return sampling


def _is_nearly_whole(matrix: Matrix, shape: tuple[int, ...]) -> bool:
    if abs(math.remainder(matrix.item(0), 1)) > _SAME_VOXEL:  # the usual answer, without NumPy's overhead
        return False
    return max(np.abs(matrix - np.rint(matrix)).dot((*shape, 1)).tolist()) < _SAME_VOXEL
