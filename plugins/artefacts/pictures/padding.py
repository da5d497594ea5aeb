"""An image whose edges repeat outwards, as one flat array: a box of neighbours is then a set of fixed offsets."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from medaug_monai import kernel

from ..intrinsics import copy_run

u64 = np.uint64
SLACK = 32  # values after the last voxel, so that a kernel may round its reads up to whole vectors


@kernel
def _pad(values: np.ndarray, radii: Any, padded: np.ndarray) -> None:
    _, depth, height, width = values.shape
    source, reach, run, to = values.ravel(), u64(radii[2]), u64(width), u64(0)
    for channel in range(len(values)):
        for z in range(-radii[0], depth + radii[0]):
            plane = channel * depth + min(max(z, 0), depth - 1)
            for y in range(-radii[1], height + radii[1]):
                at = u64((plane * height + min(max(y, 0), height - 1)) * width)
                copy_run(source, at, padded, to + reach, width)
                for x in range(reach):
                    padded[to + x], padded[to + reach + run + x] = source[at], source[at + run - u64(1)]
                to += run + reach + reach


@kernel
def _close_up(padded: np.ndarray, shape: Any, strides: Any) -> None:
    to = 0
    for channel in range(shape[0]):
        for z in range(shape[1]):
            for y in range(shape[2]):
                copy_run(padded, channel * strides[0] + z * strides[1] + y * strides[2], padded, to, shape[3])
                to += shape[3]


class Padded:
    """A kernel puts each box's result at the box's first corner in `flat`, which no later box reads.

    A picture counts as one plane: `radii` has three axes, and `shape` and `strides` have the channels before them.
    """

    def __init__(self, values: np.ndarray, radii: Sequence[int]) -> None:
        self._result_shape, self.radii = values.shape, (0, *radii)[-3:]
        self.shape = len(values), *(1, *values.shape[1:])[-3:]
        sides = [size + 2 * radius for size, radius in zip(self.shape[1:], self.radii, strict=True)]
        self.strides = math.prod(sides), sides[1] * sides[2], sides[2], 1
        self.flat = np.empty(len(values) * self.strides[0] + SLACK, values.dtype)
        self.flat[-SLACK:] = 0
        _pad(values.reshape(self.shape), self.radii, self.flat)

    def result(self) -> np.ndarray:
        """The boxes' results, moved together in the same memory unless most of that is padding."""
        _close_up(self.flat, self.shape, self.strides)
        result = self.flat[: math.prod(self.shape)].reshape(self._result_shape)
        return result if self.flat.size < 2 * result.size else result.copy()
