from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Geometric, Grid, InputError, Move, Params, PositiveRange, Window


@dataclass(eq=False, kw_only=True)
class RandCropPadd(Geometric):
    """Crops at a random place, then pads back to the full size, as if the field of view had been smaller.

    The anatomy stays where it was. Labels outside the crop become `label_fill`.

    Args:
        keep: The share of each side that is kept. Each axis draws its own.
    """

    keep: PositiveRange = (0.7, 1.0)

    example: ClassVar = {"keep": (0.6, 0.75)}
    neutral: ClassVar = {"keep": 1}

    def check(self) -> None:
        if self.keep[1] > 1:
            raise InputError(f"keep: a share is at most 1, not {self.keep[1]:g}")

    def sample(self, rng: Generator, grid: Grid) -> Params:
        size = [max(1, round(whole * rng.uniform(*self.keep))) for whole in grid.shape]
        start = [int(rng.integers(whole - kept + 1)) for whole, kept in zip(grid.shape, size, strict=True)]
        return {"start": start, "size": size}

    def moves(self, grid: Grid, start: list[int], size: list[int]) -> list[Move]:
        return [Window(tuple(start), tuple(size))]
