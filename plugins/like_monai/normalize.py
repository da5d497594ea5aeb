from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from medaug_monai import ChannelLinear, ImageView, InputError, Pointwise, Probability

from .arguments import Listed

Numbers = Annotated[tuple[float, ...], Listed]


@dataclass(eq=False, kw_only=True)
class MonaiNormalized(Pointwise):
    """Gives a mean of 0 and a standard deviation of 1, as `NormalizeIntensityd` does, in its neighbours' pass.

    Args:
        subtrahend: Instead of the mean: one number, or one for each channel.
        divisor: Instead of the standard deviation: one number, or one for each channel.
        nonzero: Whether values of 0 stay 0, and are left out of both figures.
        per_channel: Whether each channel has its own figures.
    """

    subtrahend: Numbers | None = None
    divisor: Numbers | None = None
    nonzero: bool = False
    per_channel: bool = False
    prob: Probability = 1.0

    example: ClassVar = {"subtrahend": 20, "divisor": 0.7}
    neutral: ClassVar = {"subtrahend": 0, "divisor": 1}

    def operation(self, image: ImageView) -> ChannelLinear:
        means, deviations = self.subtrahend, self.divisor
        if any(len(given) not in (1, image.channels) for given in (means, deviations) if given):
            raise InputError(f"subtrahend, divisor: {image.name!r} needs one number, or {image.channels}")
        if not (means and deviations):
            moments = image.moments(self.per_channel, self.nonzero)
            means, deviations = means or tuple(moments.means), deviations or tuple(np.sqrt(moments.variances))
        scales = np.resize([1 / (deviation or 1) for deviation in deviations], image.channels)
        return ChannelLinear(scales.tolist(), (-scales * means).tolist(), self.nonzero)
