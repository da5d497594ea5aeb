"""An image as a signal: its height above the bottom of the value range, in float32 from 0 to 1.

What is below the range or not finite counts as no signal, so one NaN does not spread through a Fourier transform.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from medaug_monai import ImageView, kernel, working_type

from .intrinsics import inlined, stored

f32 = np.float32
_SLAB_VALUES = 1 << 18
_HIGHEST = f32(1e38)  # a comparison with infinity would compile to slower tests of bits


@inlined
def _height(value: Any, low: Any, scale: Any) -> Any:
    height = f32((value - low) * scale)
    return max(height, f32(0)) if height < _HIGHEST else f32(0)


@kernel
def _measure(values: np.ndarray, start: int, low: Any, scale: Any, signal: np.ndarray) -> None:
    for row in range(len(values)):
        source = values[row, start : start + signal.shape[1]]
        for i in range(source.size):
            signal[row, i] = _height(source[i], low, scale)


@kernel
def _restore(values: np.ndarray, start: int, low: Any, scale: Any, span: Any, signal: Any, result: np.ndarray) -> None:
    """Adds the change of the signal, so that a voxel whose signal stays keeps its exact value."""
    for row in range(len(values)):
        source, target = values[row, start : start + signal.shape[1]], result[row, start:]
        for i in range(source.size):
            target[i] = stored(source[i] + span * (abs(signal[row, i]) - _height(source[i], low, scale)), result)


def slabs(values: np.ndarray) -> list[slice]:
    """Cache-sized parts of the first spatial axis."""
    size, thickness = values.shape[1], -(-_SLAB_VALUES // values[:, 0].size)
    return [slice(start, min(start + thickness, size)) for start in range(0, size, thickness)]


class Signal:
    """Converts between an image, whose value range must not be empty, and its signal."""

    def __init__(self, values: np.ndarray, image: ImageView) -> None:
        real = working_type(values.dtype)
        self._values, self._ends, self._span = values, (real(image.low), real(1 / image.span)), real(image.span)

    def _read(self, runs: int, start: int, length: int) -> np.ndarray:
        signal = np.empty((runs, length), f32)
        _measure(self._values.reshape(runs, -1), start, *self._ends, signal)
        return signal

    def _write(self, signal: np.ndarray, start: int, result: np.ndarray) -> None:
        shape = len(signal), -1
        _restore(self._values.reshape(shape), start, *self._ends, self._span, signal, result.reshape(shape))

    def whole(self, spare: int = 0) -> np.ndarray:
        """A new array, with `spare` unset values after each run of the last axis."""
        *others, width = self._values.shape
        runs, length = (self._values.size // width, width + spare) if spare else (1, self._values.size)
        return self._read(runs, 0, length).reshape(*others, -1)

    def restored(self, signal: np.ndarray) -> np.ndarray:
        """The image whose signal is the magnitude of `signal`, which is shaped as `whole` gave it."""
        result = np.empty_like(self._values)
        self._write(signal.reshape(-1, signal.size if signal.shape == result.shape else signal.shape[-1]), 0, result)
        return result

    def changed_in_slabs(self, change: Callable[[np.ndarray, slice], object]) -> np.ndarray:
        """The image after `change(signal, slab)` has written to each slab's signal, shaped (channels, voxels)."""
        result, plane = np.empty_like(self._values), self._values[0, 0].size
        for slab in slabs(self._values):
            signal = self._read(len(result), slab.start * plane, (slab.stop - slab.start) * plane)
            change(signal, slab)
            self._write(signal, slab.start * plane, result)
        return result
