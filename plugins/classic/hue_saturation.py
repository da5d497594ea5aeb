from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import (
    Grid,
    HueSaturation,
    ImageView,
    InputError,
    Linear,
    NonNegativeRange,
    Params,
    Pointwise,
    SignedRange,
)


@dataclass(eq=False, kw_only=True)
class RandHueSaturationd(Pointwise):
    """Shifts an RGB image's hue and scales its saturation, in HSV. A grey image has neither, and stays as it is.

    Args:
        hue: The turn around the colour wheel, in degrees.
        saturation: The factor; 0 gives grey.
    """

    hue: SignedRange = (-10, 10)
    saturation: NonNegativeRange = (0.8, 1.2)

    example: ClassVar = {"hue": (15, 20), "saturation": (0.7, 0.8)}
    neutral: ClassVar = {"hue": 0, "saturation": 1}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"hue": rng.uniform(*self.hue), "saturation": rng.uniform(*self.saturation)}

    def operation(self, image: ImageView, hue: float, saturation: float) -> HueSaturation | Linear:
        if image.channels not in (1, 3):
            raise InputError(f"hue_saturation needs RGB or grey, but {image.name!r} has {image.channels} channels")
        return HueSaturation(hue, saturation, image.low) if image.channels == 3 else Linear()
