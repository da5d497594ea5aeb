from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from medaug_monai import ChannelLinear, ImageView, Linear, SignedRange

from .bases import PerChannel


@dataclass(eq=False, kw_only=True)
class RandMonaiShiftd(PerChannel):
    """Adds an amount in the image's own values, as `RandShiftIntensityd` and `RandStdShiftIntensityd` do.

    Args:
        offset: The amount.
        per_channel: Whether each channel draws its own.
        times_std: Makes it a multiple of the standard deviation of the `image`, or of each `channel`.
        nonzero: Whether values of 0 stay 0, and are left out of the standard deviation.
    """

    offset: SignedRange = (-0.1, 0.1)
    times_std: Literal["image", "channel"] | None = None
    nonzero: bool = False

    example: ClassVar = {"offset": (40, 50)}
    neutral: ClassVar = {"offset": 0}

    @property
    def _bounds(self) -> tuple[float, float]:
        return self.offset

    def operation(self, image: ImageView, amounts: list[float]) -> Linear | ChannelLinear:
        if len(amounts) == 1 and not (self.times_std or self.nonzero):
            return Linear(offset=amounts[0])
        offsets = np.resize(amounts, image.channels)
        if self.times_std:
            offsets *= np.sqrt(image.moments(self.times_std == "channel", self.nonzero).variances)
        return ChannelLinear([1] * image.channels, offsets.tolist(), self.nonzero)
