from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from medaug_monai import Alteration, Depth, Settings, Side, Width

PAPER: dict[str, Any] = {
    "global_size": 512,
    "width": 64,
    "widest": 1024,
    "downsamplings": 4,
    "blocks": 9,
    "skips": False,
    "padding": "reflect",
    "local_width": 32,
    "crop": 1024,
    "discriminator_width": 64,
    "discriminator_norm": "instance",
    "batch": 1,
    "rate": 2e-4,
    "perceptual": 10,
    "perceptual_stages": 5,
    "pixel": 0,
    "averaging": 0.999,
}


class Pix2PixSettings(Settings):
    """The global generator draws the whole picture at `global_size`. Above that, a local enhancer learns on crops.

    `feature_matching`, `perceptual` and `pixel` weigh the losses beside the adversarial one. The perceptual loss needs
    ResNet-18's weights, from the hub or from the file `weights`. The learning rate decays linearly after `decay_from`.
    """

    global_size: Side = 64
    width: Width = 16
    widest: Width = 64
    downsamplings: Annotated[int, Field(ge=1, le=6)] = 3
    blocks: Depth = 3
    skips: bool = True
    padding: Literal["zeros", "reflect"] = "zeros"
    local_width: Width = 16
    local_blocks: Depth = 3
    crop: Annotated[int, Field(ge=32, multiple_of=32)] = 96
    discriminators: Annotated[int, Field(ge=1, le=4)] = 2
    discriminator_width: Width = 16
    discriminator_norm: Literal["spectral", "instance", "batch"] = "spectral"
    batch: PositiveInt = 4
    rate: PositiveFloat = 1e-3
    decay_from: Annotated[float, Field(ge=0, lt=1)] = 0.5
    feature_matching: NonNegativeFloat = 10
    perceptual: NonNegativeFloat = 0
    perceptual_stages: Annotated[int, Field(ge=1, le=5)] = 2
    weights: str | None = None
    pixel: NonNegativeFloat = 2
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0.995
    diffaugment: tuple[Alteration, ...] = ("shift",)
