from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from medaug_monai import Curve, Grid, ImageView, Linear, Params, Pointwise, SignedRange, kernel

from ..arguments import draw_seed, within
from ..fields import uniform

_Lift = Annotated[SignedRange, within(-1 / 3, 1 / 3)]


@dataclass(eq=False, kw_only=True)
class RandToneCurved(Pointwise):
    """Bends the values by a cubic Bézier curve, as a camera's processing does. Their order and the range's ends stay.

    Args:
        shadows: The lift of the lower control point, as a fraction of the value range, at most 1/3 either way.
        highlights: The lift of the upper one.
        per_channel: Whether each channel draws its own curve, which gives a colour cast.
    """

    shadows: _Lift = (-0.12, 0.12)
    highlights: _Lift = (-0.12, 0.12)
    per_channel: bool = False

    example: ClassVar = {"shadows": 0.33, "highlights": 0.33, "per_channel": True}
    neutral: ClassVar = {"shadows": 0, "highlights": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"seed": draw_seed(rng)}

    def operation(self, image: ImageView, seed: int) -> Linear | Curve:
        draws, bounds = uniform(seed, (image.channels if self.per_channel else 1, 2)), (self.shadows, self.highlights)
        lifts = [[a + (b - a) * draw for (a, b), draw in zip(bounds, pair, strict=True)] for pair in draws.tolist()]
        low, span = image.low, image.span

        def bent(block: np.ndarray) -> np.ndarray:
            for channel, row in enumerate(block):
                _bend(row, low, span, *lifts[channel % len(lifts)])
            return block

        return Curve(bent) if span and any(map(any, lifts)) else Linear()


@kernel
def _bend(values: np.ndarray, low: float, span: float, shadows: float, highlights: float) -> None:
    real = values.dtype.type
    bottom, scale, lower, upper = real(low), real(1 / span), real(3 * span * shadows), real(3 * span * highlights)
    for i in range(values.size):
        tone = min(max((values[i] - bottom) * scale, real(0)), real(1))
        rest = real(1) - tone
        values[i] += tone * rest * (rest * lower + tone * upper)
