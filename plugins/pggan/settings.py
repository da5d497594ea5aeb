from typing import Annotated, Any

from pydantic import Field, PositiveFloat

from medaug_monai import Alteration, Settings, Side, Width

PAPER: dict[str, Any] = {
    "latent": 512,
    "widest": 512,
    "features": 16384,
    "whole": 1024,
    "batch": 16,
    "rate": 1e-3,
    "output_gain": 1,
    "fade": 0.5,
    "averaging": 0.999,
}


class PgganSettings(Settings):
    """A level of `side` pixels has `min(widest, features / side)` channels.

    Levels up to `whole` pixels are trained on whole pictures. Those above it are trained on crops of that side, one at
    a time: each doubles the picture below it, with `detail_width` channels, and also learns from real pairs of sizes.
    The output layers learn `output_gain` times as fast as the rest, or a short run would draw no rare class at all.
    """

    latent: Width = 64
    widest: Width = 64
    features: Annotated[int, Field(ge=64, le=65536)] = 1024
    whole: Side = 64
    detail_width: Width = 32
    batch: Annotated[int, Field(ge=4, multiple_of=4)] = 4
    rate: PositiveFloat = 5e-3
    output_gain: PositiveFloat = 6
    penalty: PositiveFloat = 10
    guide: PositiveFloat = 4
    fade: Annotated[float, Field(gt=0, le=1)] = 0.15
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0.99
    diffaugment: tuple[Alteration, ...] = ("shift",)

    def width(self, level: int) -> int:
        return max(1, min(self.widest, self.features // side_of(level)))


def side_of(level: int) -> int:
    return 4 << level


def level_of(side: int) -> int:
    return side.bit_length() - 3
