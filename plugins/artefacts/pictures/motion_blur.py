import math
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, InputError, NonNegativeRange, Params, kernel, working_type

from ..base import Artefact
from ..intrinsics import inlined, stored
from .padding import Padded

u64 = np.uint64
_LONGEST = 1000  # voxels
_CHUNK = 2048


@dataclass(eq=False, kw_only=True)
class RandMotionBlurd(Artefact):
    """Smears the image along a straight line in a random direction, as a camera that moves during the exposure does.

    The line is centred on each voxel, so the anatomy stays with its label.

    Args:
        length: The distance moved, in `units`, and at most 1,000 voxels.
    """

    length: NonNegativeRange = (1.5, 5)

    example: ClassVar = {"length": (10, 16)}
    neutral: ClassVar = {"length": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        path = np.zeros(grid.ndim)
        path[grid.long_axes] = rng.normal(size=len(grid.long_axes))
        return {"path": (path * rng.uniform(*self.length) / np.linalg.norm(path)).tolist()}

    def changed(self, values: np.ndarray, image: ImageView, path: list[float]) -> np.ndarray:
        voxels = (image.grid.millimetres(1, self.units) / image.grid.spacing * path).tolist()
        longest = max(map(abs, voxels))
        if longest > _LONGEST:
            raise InputError(f"length: {longest:g} voxels is past the limit of {_LONGEST:,}")
        if longest <= 1:
            return values
        taps = _half_line([distance / longest for distance in voxels], longest)
        taps += [((0,) * len(voxels), 0.0)] * (-len(taps) % 3)
        # An offset as long as its axis lands on the edge, as any longer one does.
        offsets = [[min(max(i, 1 - n), n - 1) for i, n in zip(at, values.shape[1:], strict=True)] for at, _ in taps]
        padded = Padded(values, [max(map(abs, axis)) for axis in zip(*offsets, strict=True)])
        steps = np.array([math.sumprod(offset, padded.strides[-len(offset) :]) for offset in offsets])
        weights = np.array([weight for _, weight in taps], working_type(values.dtype))
        _smear(padded.flat, padded.shape, padded.strides, padded.radii, steps, weights)
        return padded.result()


def _half_line(step: list[float], length: float) -> list[tuple[tuple[int, ...], float]]:
    """Offsets and weights: a point at each voxel of the steepest axis, shared between its neighbours on the others."""
    taps = []
    for count in range(1, math.ceil(length / 2 + 0.5)):  # the centre takes what is left of 1
        places = [count * distance for distance in step]
        for corner in product(*({math.floor(place), math.ceil(place)} for place in places)):
            share = math.prod(1 - abs(index - place) for index, place in zip(corner, places, strict=True))
            taps.append((corner, share * min(length / 2 + 0.5 - count, 1) / length))
    return taps


@inlined
def _pair(flat: np.ndarray, at: Any, step: Any, twice: Any) -> Any:
    """As a difference from the centre, which leaves a constant exactly as it was."""
    return type(twice)(flat[at + step] + flat[at - step]) - twice


@kernel
def _smear(flat: np.ndarray, shape: Any, strides: Any, radii: Any, steps: np.ndarray, weights: np.ndarray) -> None:
    """Three pairs of opposite taps at a time."""
    real, total = weights.dtype.type, np.empty(_CHUNK, weights.dtype)
    to_centre, length = radii[0] * strides[1] + radii[1] * strides[2] + radii[2], (shape[2] - 1) * strides[2] + shape[3]
    for channel in range(shape[0]):
        for z in range(shape[1]):
            for start in range(0, length, _CHUNK):
                corner, count = u64(channel * strides[0] + z * strides[1] + start), u64(min(_CHUNK, length - start))
                centre = corner + u64(to_centre)
                for k in range(0, len(steps), 3):
                    a, b, c = u64(steps[k]), u64(steps[k + 1]), u64(steps[k + 2])
                    wa, wb, wc = weights[k], weights[k + 1], weights[k + 2]
                    for i in range(count):
                        at = centre + i
                        own = real(flat[at])
                        twice, so_far = own + own, total[i] if k else own
                        so_far += wa * _pair(flat, at, a, twice) + wb * _pair(flat, at, b, twice)
                        total[i] = so_far + wc * _pair(flat, at, c, twice)
                for i in range(count):
                    flat[corner + i] = stored(total[i], flat)
