"""How a B-mode image shows echoes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from medaug_monai import ImageView, InputError, Layer, Params, kernel

from ..base import Artefact
from ..intrinsics import expm1, log
from ..signal import Signal

f32 = np.float32
NEPERS_PER_DECIBEL = math.log(10) / 20
_CHUNK = 1024


@dataclass(eq=False, kw_only=True)
class Sonographic(Artefact):
    """Changes the echoes' amplitudes, which the grey levels show as `log(1 + amplitude)`. So black stays black.

    Args:
        depth_axis: The axis that leads away from the probe, which is at its start. MONAI loads pictures with 1.
        dynamic_range: The decibels between the ends of the value range.
    """

    depth_axis: Literal[0, 1, 2] = 1
    dynamic_range: Annotated[float, Field(ge=10, le=120)] = 50

    @property
    def nepers(self) -> float:
        return self.dynamic_range * NEPERS_PER_DECIBEL

    def change(self, layer: Layer, params: Params) -> None:
        if self.depth_axis >= layer.grid.ndim:
            raise InputError(f"depth_axis: a {layer.grid.ndim}D image has no axis {self.depth_axis}")
        super().change(layer, params)

    def amplified(self, values: np.ndarray, image: ImageView, gain: Callable[[slice], np.ndarray]) -> np.ndarray:
        """`gain(slab)` multiplies the amplitudes in a slab of the first axis. Where it is 1, the values stay."""

        def amplify(grey: np.ndarray, slab: slice) -> None:
            gains = np.empty((slab.stop - slab.start, *image.grid.shape[1:]), f32)
            gains[...] = gain(slab)
            _amplify(grey, gains.ravel(), f32(self.nepers))

        return Signal(values, image).changed_in_slabs(amplify) if image.span else values


@kernel
def _amplify(grey: np.ndarray, gains: np.ndarray, nepers: Any) -> None:
    """`log1p(gain * expm1(nepers * grey)) / nepers`. As one loop it would wait on its own long chain of results."""
    ratios = np.empty(_CHUNK, f32)
    for channel in range(len(grey)):
        for start in range(0, gains.size, _CHUNK):
            part, gain = grey[channel, start : start + _CHUNK], gains[start:]
            for i in range(part.size):
                ratios[i] = max(f32(1) + expm1(max(part[i] * -nepers, f32(-16))) * (f32(1) - gain[i]), f32(1e-7))
            for i in range(part.size):
                part[i] = max(part[i] + log(ratios[i]) * (f32(1) / nepers), f32(0))
