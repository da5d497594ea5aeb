import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.spatial.transform import Rotation

from medaug_monai import Axes, Grid, ImageView, Layer, Motion, Params, Plan, Range, SignedRange, kernel

from ..arguments import draw_many, draw_whole, within
from ..base import Artefact
from ..signal import Signal
from .encoding import draw_axis

_STILL = (0.5, 0.8)  # the share of the lines that is acquired in the label's pose
_CENTRE = 0.04  # of the lines, on either side of the centre of k-space, are among them by default
_BLOCK_VALUES, _LEAST_WIDTH = 60_000, 48  # no powers of two, whose strides would share cache sets


@dataclass(eq=False, kw_only=True)
class RandMotiond(Artefact):
    """Fills some k-space lines from rigidly moved copies, as when the patient moves during the scan.

    The centre of k-space and at least half of all lines keep the original pose, so the anatomy stays with its label.

    Args:
        degrees: Each pose's turn about each axis.
        distance: Each pose's shift along each axis, in `units`.
        count: The number of other poses.
        gap: How near the other poses come to the centre of k-space, as a share of the lines, from 0.02 to 0.25.
            Nearer gives coarser and stronger ripples. By default anywhere from 0.04.
        axes: The phase-encoding axis is one of these. By default any but that of thick slices.
    """

    degrees: SignedRange = (-4, 4)
    distance: SignedRange = (-3, 3)
    count: Annotated[Range, within(1, 32, whole=True)] = (1, 2)
    gap: Annotated[Range, within(0.02, 0.25)] | None = None
    axes: Axes = None

    example: ClassVar = {"degrees": 8, "distance": 8, "count": 3, "gap": (0.02, 0.05)}
    neutral: ClassVar = {"degrees": 0, "distance": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        count, moved = draw_whole(rng, self.count), 1 - rng.uniform(*_STILL)
        # Lines are counted as an FFT orders them: 0 and 1 are both the centre.
        first = rng.uniform(_CENTRE, 1 - _CENTRE - moved)
        if self.gap:
            gap = rng.uniform(*self.gap)
            first = gap if rng.random() < 0.5 else 1 - gap - moved
        bounds = first + moved * np.array([0, *np.sort(rng.random(count - 1)), 1])
        degrees, distances = np.zeros((count, 3)), np.zeros((count, grid.ndim))
        about = [3 - one - other for one, other in combinations(grid.long_axes, 2)]
        degrees[:, about] = draw_many(rng, self.degrees, (count, len(about)))
        distances[:, grid.long_axes] = draw_many(rng, self.distance, (count, len(grid.long_axes)))
        poses = {"degrees": degrees.tolist(), "distances": distances.tolist()}
        return {"axis": draw_axis(rng, grid, self.axes), "bounds": bounds.tolist(), **poses}

    def changed(
        self, values: np.ndarray, image: ImageView, axis: int, bounds: list[float], degrees: list, distances: list
    ) -> np.ndarray:
        if (not np.any(degrees) and not np.any(distances)) or image.span == 0:
            return values
        grid, size, signal = image.grid, image.grid.shape[axis], Signal(values, image)
        still, ends = signal.whole(), [math.ceil(bound * size) for bound in bounds]
        # Whole lines are replaced, so the transforms along the other axes would cancel out.
        shape = math.prod(values.shape[: axis + 1]), size, -1
        columns = still.reshape(shape)
        changes = np.empty((len(columns), ends[-1] - ends[0], columns.shape[2]), np.complex64)
        for turn, shift, (start, stop) in zip(degrees, distances, pairwise(ends), strict=True):
            if start < stop:
                millimetres = np.multiply(shift, grid.millimetres(1, self.units))
                lines = changes[:, start - ends[0] : stop - ends[0]]
                _take_lines(_change_by(still, grid, turn, millimetres).reshape(shape), start, lines)
        _add_lines(columns, ends[0], changes)
        return signal.restored(still)


def _change_by(signal: np.ndarray, grid: Grid, degrees: list[float], millimetres: np.ndarray) -> np.ndarray:
    """The moved signal less the still one. What would come in from outside the image is unknown, so it stays."""
    matrix = np.eye(grid.ndim + 1)
    matrix[:-1, :-1] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()[: grid.ndim, : grid.ndim]
    matrix[:-1, -1] = millimetres
    plan = Plan([Layer("signal", signal, grid, is_label=False)], grid)
    plan.move([Motion.about_centre(grid, matrix)], fill=-1)
    moved = plan.images()[0].on_host()
    change = moved.copy() if np.may_share_memory(moved, signal) else moved  # a pose may be no move at all
    _subtract(change.ravel(), signal.ravel())
    return change


@kernel
def _subtract(moved: np.ndarray, still: np.ndarray) -> None:
    for i in range(still.size):
        moved[i] = (moved[i] - still[i]) * np.float32(moved[i] > np.float32(-1))


def _blocks(shape: tuple[int, ...]) -> Iterator[tuple[slice, slice, slice]]:
    """Cache-sized parts of an array of three axes, each with the whole middle one."""
    width = min(max(_BLOCK_VALUES // shape[1], _LEAST_WIDTH), shape[2])
    count = max(_BLOCK_VALUES // (shape[1] * width), 1)
    for first, left in product(range(0, shape[0], count), range(0, shape[2], width)):
        yield slice(first, first + count), slice(None), slice(left, left + width)


def _take_lines(signal: np.ndarray, start: int, lines: np.ndarray) -> None:
    """Fills `lines` from the signal's k-space, from `start` on."""
    size, stop = signal.shape[1], start + lines.shape[1]
    middle = min(max(size // 2 + 1, start), stop)
    for block in _blocks(signal.shape):
        half, target = fft.rfft(signal[block], axis=1), lines[block]
        target[:, : middle - start] = half[:, start:middle]
        np.conjugate(half[:, size - middle : size - stop : -1], out=target[:, middle - start :])


def _add_lines(signal: np.ndarray, start: int, lines: np.ndarray) -> None:
    """In place: the magnitude of the signal with `lines` added to its k-space from `start` on."""
    for block in _blocks(signal.shape):
        spectrum = np.zeros(signal[block].shape, np.complex64)
        spectrum[:, start : start + lines.shape[1]] = lines[block]
        error = fft.ifft(spectrum, axis=1, overwrite_x=True)
        magnitude = np.ascontiguousarray(signal[block])
        _add_error(magnitude.ravel(), error.ravel().view(np.float32))
        signal[block] = magnitude


@kernel
def _add_error(signal: np.ndarray, error: np.ndarray) -> None:
    for i in range(signal.size):
        real, imaginary = signal[i] + error[2 * i], error[2 * i + 1]
        signal[i] = np.sqrt(real * real + imaginary * imaginary)
