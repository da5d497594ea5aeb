from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Grid, ImageView, InputError, Layer, NonNegativeRange, Params, Plan, kernel, working_type

from ..arguments import ShareRange, draw_seed
from ..base import Artefact
from ..blending import blended
from ..fields import uniform, white_noise
from ..intrinsics import stored

_LARGEST_DIRECT_ID = 4095
_CHUNK = 1024


@dataclass(eq=False, kw_only=True)
class RandImageFromLabelsd(Artefact):
    """Paints a new image from the first label map, as SynthSeg does: each class gets a random mean and its own noise.

    Each channel and image gets its own contrast, over its value range, or over 0 to 1 if it is blank. The preset
    `synthseg` adds the deformation, bias field and resolution.

    Args:
        mean: Each class's, as a fraction of the value range.
        std: Each class's, as a fraction of the value range.
        background_classes: Splits label 0 into this many equally common bands of the image's values. Raise it for
            sparse labels, or the structure is all that there is to see.
        amount: How far the image goes towards the painted one.
    """

    mean: ShareRange = (0, 1)
    std: NonNegativeRange = (0, 0.1)
    background_classes: Annotated[int, Field(ge=1, le=32)] = 1
    amount: ShareRange = 1

    example: ClassVar = {"std": (0, 0.06), "background_classes": 4}
    neutral: ClassVar = {"amount": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"amount": rng.uniform(*self.amount), "seed": draw_seed(rng)}

    def contribute(self, plan: Plan, params: Params) -> None:
        images = list(self.layers(plan))
        label = next((layer for layer in plan.layers if layer.is_label), None)
        if label is None:
            raise InputError("RandImageFromLabelsd needs a label among its keys")
        classes = _classes(label)
        for layer in images:
            if layer.grid is not label.grid and not layer.grid.coincides(label.grid):
                raise InputError(
                    f"{layer.name!r} {layer.grid.shape} and {label.name!r} {label.grid.shape} are on different grids"
                )
            self.change(layer, {**params, "classes": classes})

    def changed(
        self, values: np.ndarray, image: ImageView, amount: float, seed: int, classes: np.ndarray
    ) -> np.ndarray:
        if amount == 0:
            return values
        count, grey = int(classes.max()) + 1, values[0].ravel()
        if self.background_classes > 1:
            stride = grey.size // 50_000 * 2 + 1
            probes = np.sort(grey[::stride][classes[::stride] == 0])
            if probes.size:
                bounds = probes[np.arange(1, self.background_classes) * probes.size // self.background_classes]
                bands = sum((grey > bound).view(np.uint8) for bound in bounds)
                classes, count = classes + (bands + np.uint32(count)) * (classes == 0), count + self.background_classes
        least, most = np.transpose([self.mean, self.std])
        tables = least + (most - least) * uniform([seed, image.stream], (len(values), count, 2))
        noise, real = white_noise(values.shape, seed, image.stream), working_type(values.dtype)
        painted = np.empty(values.shape, values.dtype if amount == 1 else real)
        for channel, table, target in zip(noise, tables.astype(real), painted, strict=True):
            _paint(channel.ravel(), classes, table, real(image.low), real(image.span or 1), target.ravel())
        return painted if amount == 1 else blended(values, painted, amount)


def _classes(label: Layer) -> np.ndarray:
    """A small number for each voxel, 0 for the background. Each set of overlapping channels is a class."""
    ids = label.on_host().reshape(label.channels, -1)
    if len(ids) > 1:
        regions = ids[int(_has_background_channel(ids)) :]
        codes = np.zeros_like(ids[:1], np.uint64)
        for region in regions:
            codes = codes * np.uint64(3) + (region > 0.5)  # an odd base loses no channel when it wraps around
        ids = codes
    if ids.dtype.kind == "f" and not (np.rint(ids) == ids).all():
        raise InputError(f"{label.name!r} holds fractions, not classes; resample labels with mode='nearest'")
    if ids.min() >= 0 and (largest := ids.max()) <= _LARGEST_DIRECT_ID:
        return ids[0].astype(np.uint8 if largest < 256 else np.uint32, copy=False)
    return ((np.unique(ids[0]).searchsorted(ids[0]) + 1) * (ids[0] != 0)).astype(np.uint32)


def _has_background_channel(channels: np.ndarray) -> bool:
    return bool((channels.sum(0) == 1).all())


@kernel
def _paint(noise: np.ndarray, classes: np.ndarray, table: np.ndarray, low: Any, span: Any, result: np.ndarray) -> None:
    tones = np.empty(_CHUNK, table.dtype)
    for start in range(0, noise.size, _CHUNK):
        part, numbers, target = noise[start : start + _CHUNK], classes[start:], result[start:]
        for i in range(part.size):
            tones[i] = table[numbers[i], 0] + table[numbers[i], 1] * part[i]
        for i in range(part.size):
            target[i] = stored(low + span * min(max(tones[i], np.float32(0)), np.float32(1)), result)
