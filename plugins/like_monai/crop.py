import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

from numpy.random import Generator

from medaug_monai import Crop, Geometric, Grid, InputError, Move, Params, Probability, SampleCount

from .arguments import Listed, per_axis, shape_for

Lengths = Annotated[tuple[float, ...], Listed]


@dataclass(eq=False, kw_only=True)
class RandMonaiCropd(Geometric):
    """Crops as `RandSpatialCropd` and its relatives do. Unlike `patch`, it never pads: a short axis stays short.

    Args:
        size: One number, or one for each axis. -1 keeps the whole axis.
        largest: If given, each axis draws its size between `size` and this.
        shares: Whether both are shares of the image's sides, instead of voxels.
        centred: Whether to crop about the centre, instead of at a random place.
        count: With a number, a call returns a list of so many crops.
    """

    size: Lengths
    largest: Lengths | None = None
    shares: bool = False
    centred: bool = False
    count: SampleCount = None
    prob: Probability = 1.0

    example: ClassVar = {"size": 0.7, "shares": True}
    neutral: ClassVar = {"size": -1}

    @property
    def sample_count(self) -> int | None:
        return self.count

    def _voxels(self, lengths: tuple[float, ...], grid: Grid) -> list[int]:
        pairs = zip(per_axis("size", lengths, grid), grid.shape, strict=True)
        return shape_for([math.ceil(length * whole if self.shares else length) for length, whole in pairs], grid)

    def sample(self, rng: Generator, grid: Grid) -> Params:
        shape = self._voxels(self.size, grid)
        if self.largest is not None:
            largest = self._voxels(self.largest, grid)
            if any(low > high for low, high in zip(shape, largest, strict=True)):
                raise InputError(f"size: the smallest crop, {shape}, is larger than the largest, {largest}")
            shape = rng.integers(shape, largest, endpoint=True).tolist()
        sides = [(min(size, whole), whole) for size, whole in zip(shape, grid.shape, strict=True)]
        start = [n // 2 - size // 2 if self.centred else int(rng.integers(n - size + 1)) for size, n in sides]
        return {"start": start, "shape": [size for size, _ in sides]}

    def moves(self, grid: Grid, start: list[int], shape: list[int]) -> list[Move]:
        return [Crop(tuple(start), tuple(shape))]
