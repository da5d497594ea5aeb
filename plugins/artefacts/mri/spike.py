from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, NonNegativeRange, Params, Range, kernel

from ..arguments import draw_many, draw_whole, within
from ..base import Artefact
from ..fields import outer
from ..signal import Signal
from .encoding import encoded_axes


@dataclass(eq=False, kw_only=True)
class RandSpiked(Artefact):
    """Adds stripes, or with several spikes a herringbone, as a spark during the readout does.

    A spike in k-space is a complex plane wave in the image. The result is the magnitude of the signal plus the waves.

    Args:
        amplitude: Each wave's, as a fraction of the value range.
        count: The number of spikes.
        frequency: In cycles per voxel.
    """

    amplitude: NonNegativeRange = (0.02, 0.1)
    count: Annotated[Range, within(1, 32, whole=True)] = 1
    frequency: Annotated[Range, within(0, 0.5)] = (0.05, 0.4)

    example: ClassVar = {"amplitude": (0.1, 0.15), "count": (1, 2), "frequency": (0.05, 0.2)}
    neutral: ClassVar = {"amplitude": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        count, axes = draw_whole(rng, self.count), encoded_axes(grid)
        waves = np.zeros((count, grid.ndim))
        waves[:, axes] = rng.normal(size=(count, len(axes)))
        waves *= draw_many(rng, self.frequency, (count, 1)) / np.linalg.norm(waves, axis=1, keepdims=True)
        lines = np.rint(waves * grid.shape).astype(int).tolist()
        return {"amplitude": rng.uniform(*self.amplitude), "lines": lines, "phases": rng.random(count).tolist()}

    def changed(
        self, values: np.ndarray, image: ImageView, amplitude: float, lines: list[list[int]], phases: list[float]
    ) -> np.ndarray:
        if amplitude == 0 or image.span == 0:
            return values
        shape = image.grid.shape
        rows = np.empty((shape[0], len(lines)), np.complex64)
        planes = np.empty((len(lines), 2, values[0, 0].size), np.float32)
        for spike, (line, phase) in enumerate(zip(lines, phases, strict=True)):
            first, *others = (np.exp(2j * np.pi * k / n * np.arange(n)) for k, n in zip(line, shape, strict=True))
            rows[:, spike], plane = first * amplitude * np.exp(2j * np.pi * phase), outer(others).ravel()
            planes[spike] = plane.real, plane.imag
        return Signal(values, image).changed_in_slabs(lambda signal, slab: _add_waves(signal, rows[slab], planes))


@kernel
def _add_waves(signal: np.ndarray, rows: np.ndarray, planes: np.ndarray) -> None:
    size = planes.shape[2]
    along, across = np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(len(rows)):
        for i in range(size):
            along[i] = across[i] = 0
        for spike in range(len(planes)):
            real, imaginary = rows[row, spike].real, rows[row, spike].imag
            for i in range(size):
                along[i] += real * planes[spike, 0, i] - imaginary * planes[spike, 1, i]
                across[i] += real * planes[spike, 1, i] + imaginary * planes[spike, 0, i]
        for channel in range(len(signal)):
            part = signal[channel, row * size :]
            for i in range(size):
                total = part[i] + along[i]
                part[i] = np.sqrt(total * total + across[i] * across[i])
