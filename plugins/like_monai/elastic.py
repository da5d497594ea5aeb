from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from numpy.random import Generator
from pydantic import Field

from medaug_monai import Grid, InputError, Move, Params, PositiveRange, Range

from .affine import RandMonaiAffined
from .arguments import Listed, per_axis, shape_for
from .displacements import bicubic, smoothed_noise


@dataclass(eq=False, kw_only=True)
class RandMonaiElasticd(RandMonaiAffined):
    """Adds the field of `Rand2DElasticd` or `Rand3DElasticd` to `monai_affine`, whose arguments it takes too.

    As in MONAI, a strong field can fold. `elastic` never does.

    Args:
        magnitude: In 2D, the standard deviation at the control points, in voxels. In 3D, the factor on smoothed noise.
        spacing: For 2D: the distance between control points along each axis, in voxels.
        sigma: For 3D: the standard deviation of the Gaussian that smooths the noise, in voxels.
    """

    magnitude: Range
    spacing: Annotated[tuple[Annotated[float, Field(ge=1)], ...], Listed] | None = None
    sigma: PositiveRange | None = None

    example: ClassVar = {"magnitude": (3, 4), "spacing": 30, "sigma": (1.8, 2)}
    neutral: ClassVar = None  # type: ignore[assignment]

    def check(self) -> None:
        if not self.spacing and not self.sigma:
            raise InputError("monai_elastic needs spacing for 2D images, or sigma for 3D ones")

    def sample(self, rng: Generator, grid: Grid) -> Params:
        if not (self.spacing if grid.ndim == 2 else self.sigma):
            raise InputError(f"monai_elastic needs {'spacing' if grid.ndim == 2 else 'sigma'} for a {grid.ndim}D image")
        field = {"magnitude": rng.uniform(*self.magnitude), "seed": int(rng.integers(2**53))}
        return super().sample(rng, grid) | field | ({"sigma": rng.uniform(*self.sigma or ())} if grid.ndim == 3 else {})

    def moves(  # type: ignore[override]
        self, grid: Grid, magnitude: float = 0, seed: int | None = None, sigma: float = 0, **affine: Any
    ) -> list[Move]:
        moves, shape = super().moves(grid, **affine), shape_for(self.size, grid)
        if seed is None:
            return moves
        if grid.ndim == 3:
            return [*moves, smoothed_noise(shape, magnitude, sigma, seed)]
        return [*moves, bicubic(shape, magnitude, per_axis("spacing", self.spacing or (), grid), seed)]
