"""The bases that several of the steps share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from numpy.random import Generator

from medaug_monai import Geometric, Params, Plan, Pointwise, Step

from .arguments import Listed


@dataclass(eq=False, kw_only=True)
class Resampling(Geometric):
    """Has MONAI's choices of padding and interpolation."""

    padding: Literal["zeros", "border", "reflection"] | None = None
    nearest: Annotated[tuple[str, ...], Listed] = ()

    def contribute(self, plan: Plan, params: Params) -> None:
        moves, nearest = self.moves(plan.grid, **params), frozenset(self.nearest)
        if self.padding == "zeros":
            plan.move(moves, 0, 0, "fill", nearest)
        else:
            plan.move(moves, self.fill, self.label_fill, self.padding or "fill", nearest)


@dataclass(eq=False, kw_only=True)
class PerChannel(Pointwise):
    """Draws one amount for the image, or one for each channel."""

    per_channel: bool = False

    @property
    def _bounds(self) -> tuple[float, float]:
        raise NotImplementedError

    def draw(self, rng: Generator, plan: Plan) -> Iterator[tuple[Step, Params]]:
        if rng.random() < self.prob:
            channels = max((layer.channels for layer in plan.layers if not layer.is_label), default=1)
            yield self, {"amounts": [rng.uniform(*self._bounds) for _ in range(channels if self.per_channel else 1)]}
