from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Curve, Grid, ImageView, InputError, Layer, Linear, Params, Plan, Pointwise, Probability, kernel

from ..arguments import ShareRange
from ..partners import PREFIX, partner_of

f32 = np.float32
_PROBES = 1 << 13  # the voxels that a channel's histogram is estimated from
_NODES = np.linspace(0, 1, 16 * 255 + 1)  # every level of uint8 is one of them


@dataclass(eq=False, kw_only=True)
class RandHistogramMatchingd(Pointwise):
    """Gives each channel the histogram of a [partner's](#mixing-two-samples), within the image's own value range.

    Voxels at the bottom of the range are background: they count in neither histogram, and stay as they are.
    Histograms are estimated from 8,192 evenly scattered voxels.

    Args:
        amount: How far the values go towards the matched ones.
        partner: The prefix of the reference image's key, which stays out of `keys`. It may have any size.
        quantiles: Instead of a partner: a histogram's evenly spaced quantiles, as rising fractions of the range.
    """

    amount: ShareRange = (0.3, 1)
    partner: Annotated[str, Field(min_length=1)] = PREFIX
    quantiles: Annotated[tuple[Probability, ...], Field(min_length=2)] | None = None

    example: ClassVar = {"amount": (0.5, 1)}
    neutral: ClassVar = {"amount": 0}

    def check(self) -> None:
        if self.quantiles and sorted(self.quantiles) != list(self.quantiles):
            raise InputError(f"quantiles: {self.quantiles} must rise")

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"amount": rng.uniform(*self.amount)}

    def _references(self, plan: Plan, layer: Layer) -> list[np.ndarray]:
        """Quantiles for each channel, or for all."""
        if self.quantiles:
            return [np.array(self.quantiles)]
        other = partner_of(plan, self.partner, layer.name)
        if (
            other.ndim not in (3, 4)
            or len(other) not in (1, layer.channels)
            or other.dtype.kind not in "fiu"
            or not other.size
        ):
            raise InputError(
                f"{self.partner + layer.name!r} must be a channel-first image with {layer.channels} channels or one, "
                f"but is {other.shape} {other.dtype}"
            )
        other = other.astype(f32) if other.dtype == np.float16 else other
        view = ImageView(Layer(layer.name, other, Grid(other.shape[1:]), is_label=False), self.value_range)
        return [_sorted_tones(channel, view) for channel in other]

    def contribute(self, plan: Plan, params: Params) -> None:
        for layer in self.layers(plan):
            references, image = self._references(plan, layer), ImageView(layer, self.value_range)
            tones = [_sorted_tones(channel, image) for channel in layer.on_host()]
            targets = list(map(_matched, tones, cycle(references), strict=False))
            layer.change(self, {**params, "targets": targets})

    def operation(self, image: ImageView, amount: float, targets: list[np.ndarray]) -> Linear | Curve:
        low, span = image.low, image.span
        moves = [(amount * span * (target - _NODES)).astype(f32) for target in targets]

        def moved(block: np.ndarray) -> np.ndarray:
            for row, table in zip(block, moves, strict=True):
                _move(row, low, span, table)
            return block

        return Curve(moved) if amount and span else Linear()


@lru_cache(maxsize=64)
def _probes(size: int) -> np.ndarray:
    """Multiples of the golden ratio scatter evenly, and fall in step with no row length."""
    return np.sort((np.arange(_PROBES) * ((5**0.5 - 1) / 2) % 1 * size).astype(np.intp))


def _sorted_tones(channel: np.ndarray, image: ImageView) -> np.ndarray:
    """Fractions of the value range, without the background."""
    probes = channel.ravel() if channel.size <= _PROBES else channel.ravel().take(_probes(channel.size))
    tones = ((probes - image.low) / (image.span or 1)).astype(f32)
    tones.sort()
    return tones[slice(*tones.searchsorted(np.array([0, 1 + 1e-6], f32), side="right"))]


def _matched(tones: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Where each node goes. The ends of the range stay, so that what is rarer than the probes keeps its order."""
    if not tones.size or not reference.size:
        return _NODES
    lasts = np.flatnonzero(np.append(tones[1:] > tones[:-1], True))
    middles = (lasts + np.append(0, lasts[:-1] + 1)) / 2  # equal values go to the middle of their ranks
    rest, index = np.modf(middles * ((len(reference) - 1) / max(len(tones) - 1, 1)))
    index = index.astype(np.intp)
    targets = reference[index] * (1 - rest) + reference.take(index + 1, mode="clip") * rest
    below_top = tones[lasts] < 1
    return np.interp(_NODES, np.r_[0, tones[lasts][below_top], 1], np.r_[0, targets[below_top], 1])


@kernel
def _move(values: np.ndarray, low: float, span: float, moves: np.ndarray) -> None:
    """In place, by the moves of the nodes on either side."""
    real, last, chunk = values.dtype.type, f32(moves.size - 1.001), 1024
    bottom, scale = real(low), real((moves.size - 1) / span)
    nodes, rests = np.empty(chunk, np.uint32), np.empty(chunk, f32)
    for start in range(0, values.size, chunk):
        part = values[start : start + chunk]
        for i in range(part.size):
            place = f32((part[i] - bottom) * scale)
            place = min(place, last) if place > f32(0) else f32(0)
            nodes[i], rests[i] = np.int32(place), place - f32(np.int32(place))
        for i in range(part.size):
            move = moves[nodes[i]]
            part[i] += move + rests[i] * (moves[nodes[i] + np.uint32(1)] - move)
