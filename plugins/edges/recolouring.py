from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field
from skimage.color import rgb2yuv
from skimage.exposure import equalize_adapthist

from medaug_monai import Grid, ImageView, InputError, Params, Plan, Range

from .masked import Masked


@dataclass(eq=False, kw_only=True)
class RandRecolourSkind(Masked):
    """Lightens or darkens the skin of a 2D picture inside a mask. In YUV, it equalises Y by CLAHE and then shifts it.

    U and V stay. Y keeps its mean and spread before the shift, and is squeezed where it would leave the value range.

    Args:
        lightness: The shift of Y, as a fraction of the value range. Below 0 it darkens.
        region: Where the skin is: the `label`, or its `background`, as around a lesion.
        clip_limit: CLAHE's limit, as scikit-image takes it; 0 leaves CLAHE out.
        seam: The standard deviation of the blur along the label's border, in `units`.
    """

    lightness: Range = (0.05, 0.2)
    region: Literal["label", "background"] = "label"
    clip_limit: Annotated[float, Field(ge=0, le=1)] = 0.005

    example: ClassVar = {"lightness": (-0.25, -0.1), "region": "background"}
    neutral: ClassVar = {"lightness": 0, "clip_limit": 0}
    ndims: ClassVar = (2,)

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"lightness": rng.uniform(*self.lightness)}

    def _changed(self, luma: np.ndarray, skin: np.ndarray, lightness: float) -> np.ndarray:
        result = luma
        if self.clip_limit and luma[skin].std() > 0:
            equalised = equalize_adapthist(luma.clip(0, 1), clip_limit=self.clip_limit)
            scale = luma[skin].std() / max(equalised[skin].std(), 1e-6)
            result = luma[skin].mean() + (equalised - equalised[skin].mean()) * scale
        # Where the shift would clip, the room that is left is shared out instead.
        room = 1 - result if lightness > 0 else result
        return result + np.sign(lightness) * np.minimum(abs(lightness), room.clip(0) / 2)

    def contribute(self, plan: Plan, params: Params) -> None:
        images, share = plan.images(), self.share(plan, self.region)
        for layer in images if (share > 0.5).any() else ():
            if plan.grid.ndim != 2 or layer.channels not in (1, 3):
                raise InputError(f"recolour_skin takes 2D RGB or grey pictures, which {layer.name!r} is not")
            image = ImageView(layer, self.value_range)
            low, span, values = image.low, image.span or 1, layer.on_host()
            unit = (values - np.float32(low)) / span
            luma = (rgb2yuv(unit, channel_axis=0) if len(unit) == 3 else unit)[0]
            # Changing Y alone adds the same to red, green and blue.
            layer.put(values + share * span * (self._changed(luma, share > 0.5, params["lightness"]) - luma))
