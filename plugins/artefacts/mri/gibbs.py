import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy import fft

from medaug_monai import Axes, Grid, ImageView, Params

from ..arguments import ShareRange
from ..base import Artefact
from ..signal import Signal
from .encoding import encoded_axes

_CACHE_LINE = 16  # float32 values


@dataclass(eq=False, kw_only=True)
class RandGibbsd(Artefact):
    """Cuts off the outer part of k-space, as a smaller acquisition matrix does, so that sharp edges ring.

    The image is mirrored at its borders, so those of a patch do not ring.

    Args:
        keep: The share of the frequencies that is kept along each axis.
        axes: Those that are cut. By default all but that of thick slices.
    """

    keep: ShareRange = (0.4, 0.9)
    axes: Axes = None

    example: ClassVar = {"keep": (0.15, 0.3)}
    neutral: ClassVar = {"keep": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"keep": rng.uniform(*self.keep)}

    def changed(self, values: np.ndarray, image: ImageView, keep: float) -> np.ndarray:
        if keep == 1 or image.span == 0:
            return values
        grid, signal = image.grid, Signal(values, image)
        axes = sorted(encoded_axes(grid) if self.axes is None else grid.axes(self.axes))
        # Rows a power of two apart share cache sets, which halves the speed of a transform across them.
        rows = signal.whole(spare=0 if grid.shape[-1] % (8 * _CACHE_LINE) else _CACHE_LINE)
        _truncate(rows[..., : grid.shape[-1]], [axis + 1 for axis in axes], keep)
        return signal.restored(rows)


def _truncate(signal: np.ndarray, axes: list[int], keep: float) -> None:
    """In place, and one axis at a time, so that what is cut is not transformed again."""
    if axes:
        *others, axis = axes
        spectrum = fft.dct(signal, axis=axis, overwrite_x=True)
        kept, cut = np.split(spectrum, [max(math.ceil(keep * signal.shape[axis]), 1)], axis)
        cut[...] = 0
        _truncate(kept, others, keep)
        if not np.may_share_memory(result := fft.idct(spectrum, axis=axis, overwrite_x=True), signal):
            signal[...] = result
