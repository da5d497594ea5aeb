import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, ImageView, Params, Range, kernel

from ..arguments import ShareRange, within
from ..intrinsics import expm1, inlined, log
from ..signal import Signal, slabs
from .beams import Beamed, WidthRange

f32, u32 = np.float32, np.uint32
_THICKNESS = 0.01  # of the image's depth: the standard deviation of the layer that reflects
_FAINTEST = 0.01  # of a bundle's strength


@dataclass(eq=False, kw_only=True)
class RandReverberationd(Beamed):
    """Repeats a bright, shallow layer at twice and more times its depth, as sound that bounces off the probe does.

    Args:
        reflectivity: The share of the amplitude that is left after each further round trip.
        depth: The layer is the brightest between these fractions of the image's depth.
        width: That of the bundle of beams in which it happens, as a fraction of the image's.
    """

    reflectivity: ShareRange = (0.1, 0.4)
    depth: Annotated[Range, within(0.02, 0.5)] = (0.05, 0.2)
    width: WidthRange = (0.2, 0.6)

    example: ClassVar = {"reflectivity": (0.5, 0.7), "width": (0.4, 0.7)}
    neutral: ClassVar = {"reflectivity": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        drawn = {name: rng.uniform(*getattr(self, name)) for name in ("reflectivity", "width")}
        return {**drawn, "centre": self.draw_centre(rng, grid)}

    def _brightest_depth(self, grey: np.ndarray, grid: Grid, centre: list[float], width: float) -> float | None:
        layers = grid.shape[self.depth_axis]
        low, high = self.depth[0] - 0.5 / layers, self.depth[1] + 0.5 / layers
        sums, counts = np.zeros((2, layers + 1))
        for slab in slabs(grey):
            beams = self.beams(grid, slab)
            if (searched := (beams.depth >= low) & (beams.depth <= high) & (beams.bundle(centre, width) > 0.5)).any():
                layer = (np.broadcast_to(beams.depth, searched.shape)[searched] * layers).astype(int)
                sums += np.bincount(layer, sum(channel[searched] for channel in grey[:, slab]), layers + 1)
                counts += np.bincount(layer, minlength=layers + 1)
        return (int((sums / counts.clip(1)).argmax()) + 0.5) / layers if sums.any() else None

    def changed(
        self, values: np.ndarray, image: ImageView, reflectivity: float, width: float, centre: list[float]
    ) -> np.ndarray:
        if reflectivity == 0 or image.span == 0:
            return values
        grid, signal = image.grid, Signal(values, image)
        grey, thickness = signal.whole(), max(_THICKNESS, 0.5 / grid.shape[self.depth_axis])
        if (reflector := self._brightest_depth(grey, grid, centre, width)) is None:
            return values
        # Past that many trips, even the brightest echo would add less than half of one of 256 grey levels.
        most = (self.nepers + math.log(512 / self.nepers)) / -math.log(min(reflectivity, 0.999))

        def add_echoes(part: np.ndarray, slab: slice) -> None:
            beams = self.beams(grid, slab)
            if (bundle := beams.bundle(centre, width)).max() <= _FAINTEST:
                return
            trips = np.rint(beams.depth / reflector) - 1
            off = (beams.depth - (trips + 1) * reflector) / thickness
            is_heard = (trips >= 1) & (trips <= most) & (np.abs(off) < 3)
            strengths = np.exp(is_heard * (trips * math.log(reflectivity) - off * off / 2)) * is_heard
            weights = strengths * (bundle * (bundle > _FAINTEST))
            shape = (1, slab.stop - slab.start, *grid.shape[1:])[-3:]
            indices = [np.zeros(1), *beams.nearer(trips * reflector)][-3:]  # a picture is one plane
            sources = [np.broadcast_to(along, shape) for along in indices]
            volume = grey.reshape(len(grey), *(1, *grid.shape)[-3:])
            _add_echoes(part, volume, np.broadcast_to(weights, shape), *sources, f32(self.nepers))

        return signal.changed_in_slabs(add_echoes)


@inlined
def _interpolated(volume: np.ndarray, z: float, y: float, x: float) -> Any:
    """Linearly, and 0 outside."""
    depth, height, width = volume.shape
    if min(z, y, x) < 0 or z > depth - 1 or y > height - 1 or x > width - 1:
        return f32(0)
    near, top, left, total = u32(z), u32(y), u32(x), f32(0)
    bottom, right = u32(min(top + 1, height - 1)), u32(min(left + 1, width - 1))
    further, down, across = f32(z - near), f32(y - top), f32(x - left)
    for plane, share in ((near, f32(1) - further), (u32(near + 1), further)):
        if share:
            upper = volume[plane, top, left] + across * (volume[plane, top, right] - volume[plane, top, left])
            lower = volume[plane, bottom, left] + across * (volume[plane, bottom, right] - volume[plane, bottom, left])
            total += share * (upper + down * (lower - upper))
    return total


@kernel
def _add_echoes(
    part: np.ndarray, grey: np.ndarray, weights: np.ndarray, zs: Any, ys: Any, xs: Any, nepers: Any
) -> None:
    """Adds to `part` the amplitudes of `grey` at the given indices, times `weights`."""
    places, (shares, layer, own) = np.empty(weights.size, u32), [np.empty(weights.size, f32) for _ in range(3)]
    for channel in range(len(grey)):
        volume, count, at = grey[channel], 0, 0
        for z in range(weights.shape[0]):
            for y in range(weights.shape[1]):
                for x in range(weights.shape[2]):
                    if weights[z, y, x]:
                        places[count], shares[count], own[count] = at, weights[z, y, x], part[channel, at]
                        layer[count] = _interpolated(volume, zs[z, y, x], ys[z, y, x], xs[z, y, x])
                        count += 1
                    at += 1
        for i in range(count):
            echo = shares[i] * expm1(nepers * min(layer[i], f32(2)))
            layer[i] = echo / (f32(1) + expm1(min(nepers * own[i], f32(48))))
        for i in range(count):
            own[i] += log(f32(1) + layer[i]) / nepers
        for i in range(count):
            part[channel, places[i]] = own[i]
