from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from monai.transforms.utils import create_rotate, create_scale, create_shear
from numpy.random import Generator

from medaug_monai import Crop, Grid, Motion, Move, Params, Plan, SignedRange, Step

from .arguments import Listed, Sizes, shape_for
from .bases import Resampling

Ranges = Annotated[tuple[SignedRange, ...], Listed]


@dataclass(eq=False, kw_only=True)
class RandMonaiAffined(Resampling):
    """Turns, shears, shifts and scales the sampling grid, as `RandAffined` and `RandRotated` do, but in millimetres.

    The anatomy does the opposite of the grid: a positive `scale` shrinks it.

    Args:
        rotate: A range in radians for each axis in turn, or for the one angle of a 2D image.
        shear: A range for each of the 2 or 6 coefficients in turn.
        translate: A range in voxels for each axis in turn.
        scale: A range for each axis in turn, added to 1.
        size: The result's shape, about the same centre, whether or not the step fires. -1 keeps an axis.
        padding: `zeros`, `border` or `reflection`. By default `fill` and `label_fill`.
        nearest: The images that are not interpolated.
    """

    rotate: Ranges = ()
    shear: Ranges = ()
    translate: Ranges = ()
    scale: Ranges = ()
    size: Sizes = (-1,)

    example: ClassVar = {"rotate": [0.5], "shear": [0.1, 0.1], "scale": [0.1, 0.1]}
    neutral: ClassVar = {"rotate": [0], "shear": [], "scale": []}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        ranges = {"rotate": self.rotate, "shear": self.shear, "translate": self.translate, "scale": self.scale}
        return {name: [rng.uniform(*bounds) for bounds in each] for name, each in ranges.items() if each}

    def draw(self, rng: Generator, plan: Plan) -> Iterator[tuple[Step, Params]]:
        if rng.random() < self.prob:
            yield self, self.sample(rng, plan.grid)
        elif tuple(shape_for(self.size, plan.grid)) != plan.grid.shape:
            yield self, {}

    def moves(
        self,
        grid: Grid,
        rotate: Sequence[float] = (),
        shear: Sequence[float] = (),
        translate: Sequence[float] = (),
        scale: Sequence[float] = (),
    ) -> list[Move]:
        axes, shape = grid.ndim, tuple(shape_for(self.size, grid))
        start, odd = np.divmod(np.subtract(grid.shape, shape), 2)
        pull, shift, centring = grid.from_centred, np.eye(axes + 1), np.eye(axes + 1)
        if rotate:
            pull = pull @ create_rotate(axes, rotate)
        if shear:
            pull = pull @ create_shear(axes, shear)
        shift[:-1, -1], centring[:-1, -1] = grid.frame @ [*translate, 0, 0, 0][:axes], odd / 2
        pull = pull @ shift @ create_scale(axes, [1 + more for more in scale]) @ grid.to_centred @ centring
        return [Motion(pull)] if shape == grid.shape else [Motion(pull), Crop(tuple(start.tolist()), shape)]
