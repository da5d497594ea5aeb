from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy import fft

from medaug_monai import Grid, ImageView, NonNegativeRange, Params, PositiveRange, kernel

from ..arguments import ShareRange, draw_seed
from ..base import Artefact
from ..fields import white_noise
from ..intrinsics import stored


@dataclass(eq=False, kw_only=True)
class RandLowDosed(Artefact):
    """Adds CT noise with the texture that filtered back-projection gives it, independently in each slice.

    Its power rises in proportion to the frequency, by the ramp filter, until a Gaussian kernel cuts it off. It is
    equally strong all over the slice. Slices lie across the thickest axis, and channels share the noise.

    Args:
        std: The standard deviation, as a fraction of the value range.
        grain: The wavelength with the most power, in `units`. Soft kernels have a longer one than sharp kernels.
        streaks: From 0 to 1, how much of the noise comes from the left-right rays, which cross the most tissue.
    """

    std: NonNegativeRange = (0, 0.015)
    grain: PositiveRange = (3, 6)
    streaks: ShareRange = (0, 0.6)

    example: ClassVar = {"std": (0.05, 0.07), "grain": (3, 8), "streaks": (0.3, 1)}
    neutral: ClassVar = {"std": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        drawn = {name: rng.uniform(*getattr(self, name)) for name in ("std", "grain", "streaks")}
        return {**drawn, "seed": draw_seed(rng)}

    def changed(
        self, values: np.ndarray, image: ImageView, std: float, grain: float, streaks: float, seed: int
    ) -> np.ndarray:
        grid = image.grid
        axes = [axis for axis in range(grid.ndim) if grid.ndim == 2 or axis != grid.axis("thickest")]
        sizes = [grid.shape[axis] for axis in axes]
        if std == 0 or max(sizes) == 1:
            return values
        steps = grid.spacing[axes] / grid.millimetres(grain, self.units)
        first, second = fft.fftfreq(sizes[0], steps[0])[:, None] ** 2, fft.rfftfreq(sizes[1], steps[1]) ** 2
        first, second = first.astype(np.float32), second.astype(np.float32)
        squared = first + second
        squared[0, 0] = squared.max()
        # A ray's noise varies across it, so left-right rays feed the frequencies along the other axis.
        lean = np.float32(streaks if grid.runs(axes[1], "LR") else -streaks) * (first - second) / squared
        power = np.sqrt(squared) * np.exp((squared.min() - squared) / 2) * (np.float32(1.0001) + lean)
        power[0, 0] = 0
        # The other columns stand for their mirror images too, and these keep only their real part.
        unpaired = [0] if sizes[1] % 2 else [0, -1]
        variance = 4 * power.sum(dtype=float) - 2 * power[:, unpaired].sum(dtype=float)
        power[:, unpaired] *= 2
        gains = np.sqrt(power) * np.float32(std * image.span / np.sqrt(variance))
        shape = [power.shape[1] if axis == axes[1] else size for axis, size in enumerate(grid.shape)]
        spectrum = white_noise((1, *shape[:-1], 2 * shape[-1]), seed, image.stream)[0].view(np.complex64)
        spectrum *= np.expand_dims(gains, tuple(axis for axis in range(grid.ndim) if axis not in axes))
        spectrum = fft.ifft(spectrum, axis=axes[0], norm="forward", overwrite_x=True)
        noise, result = fft.irfft(spectrum, sizes[1], axes[1], norm="forward"), np.empty_like(values)
        _add(values.reshape(len(values), -1), noise.ravel(), result.reshape(len(values), -1))
        return result


@kernel
def _add(values: np.ndarray, noise: np.ndarray, result: np.ndarray) -> None:
    for channel in range(len(values)):
        for i in range(noise.size):
            result[channel, i] = stored(values[channel, i] + noise[i], result)
