from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from medaug_monai import ChannelLinear, Clip, ImageView, Linear, SignedRange

from .bases import PerChannel


@dataclass(eq=False, kw_only=True)
class RandMonaiScaled(PerChannel):
    """Multiplies by `1 + factor`, as `RandScaleIntensityd` and `RandScaleIntensityFixedMeand` do.

    Args:
        factor: Added to 1.
        per_channel: Whether each channel draws its own, and keeps its own mean.
        fixed_mean: Whether to scale about the mean, instead of about 0.
        keep_range: Whether to clip to the image's minimum and maximum before the step.
    """

    factor: SignedRange = (-0.1, 0.1)
    fixed_mean: bool = False
    keep_range: bool = False

    example: ClassVar = {"factor": (-0.5, -0.4)}
    neutral: ClassVar = {"factor": 0}

    @property
    def _bounds(self) -> tuple[float, float]:
        return self.factor

    def operation(self, image: ImageView, amounts: list[float]) -> list[Any]:
        clips = [Clip(*image.extremes)] if self.keep_range else []
        if len(amounts) == 1:
            return [Linear(1 + amounts[0], -amounts[0] * image.mean if self.fixed_mean else 0), *clips]
        factors = np.resize(amounts, image.channels)
        offsets = -factors * (image.moments().means if self.fixed_mean else 0)
        return [ChannelLinear((1 + factors).tolist(), offsets.tolist()), *clips]
