"""Joins neighbouring moves into one sampling."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..kernels.operations import Sampling
from .grid import Grid, Matrix
from .moves import Crop, Displacement, Motion, Move, SwapLabels, Window

_SAME_VOXEL = 1e-3  # a sampling this near to whole indices everywhere is taken as a copy


class Route:
    """The moves from a first grid to a last one."""

    def __init__(self, grid: Grid) -> None:
        self.moves: list[Move] = []
        self.grids = [grid]
        self._joined: Sampling | None = None  # shared by a sample's layers

    @property
    def grid(self) -> Grid:
        return self.grids[-1]

    def add(self, move: Move) -> None:
        self.moves.append(move)
        self._joined = None
        self.grids.append(self.grid.cropped(move.start, move.shape) if isinstance(move, Crop) else self.grid)

    @property
    def swaps(self) -> list[tuple[int, int]]:
        return [pair for move in self.moves if isinstance(move, SwapLabels) for pair in move.pairs]

    @property
    def origin(self) -> np.ndarray:
        """The last grid's first voxel, as an index of the first grid."""
        return sum((np.array(move.start) for move in self.moves if isinstance(move, Crop)), np.zeros(self.grid.ndim))

    def sampling(self, lead: Matrix | None = None) -> Sampling:
        """`lead` is the pull from the first grid to an array that has not been resampled onto it yet."""
        if lead is None:
            self._joined = self._joined or _join(self.moves, self.grid.shape)
            return self._joined
        # The first grid's outermost voxels may reach past a finer source; they still belong to the image.
        margin = 0.5 * np.maximum(1, np.linalg.norm(lead[:-1, :-1], axis=1)) + _SAME_VOXEL
        return _join([Motion(lead), *self.moves], self.grid.shape, margin)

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

    def inverse(self) -> "Route":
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
    matrix, offsets, steps = np.eye(axes + 1), None, np.ones(axes)
    for move in reversed(moves):
        if isinstance(move, Motion | Crop):
            matrix = move.pull @ matrix
            if offsets is not None and isinstance(move, Motion):
                offsets = np.einsum("ij,j...->i...", move.pull[:-1, :-1].astype(np.float32), offsets)
        elif isinstance(move, Displacement):
            steps = _lattice_steps(moves, axes)
            lattice = tuple((np.ceil((np.array(shape) - 1) / steps).astype(int) + 1).tolist())
            field = move.at(Sampling(matrix[:-1] * np.append(steps, 1), lattice, offsets, (1,) * axes))
            offsets = field if offsets is None else offsets + field
    matrix, whole = matrix[:-1], matrix[:-1].round()
    if offsets is None and (np.abs(matrix - whole) @ (*shape, 1)).max() < _SAME_VOXEL:
        matrix = whole
    return Sampling(matrix, shape, offsets, tuple(steps.tolist()), margin)
