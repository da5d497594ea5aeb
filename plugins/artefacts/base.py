"""The base of the transforms that compute a whole new image."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from medaug_monai import Clip, Filter, ImageView, Layer, Params, Plan


def values_of(layer: Layer) -> np.ndarray:
    """Contiguous, and not to be written to. Integers of over 16 bits become float64; `Layer.put` rounds them back."""
    array = layer.on_host()
    return np.ascontiguousarray(array, np.float64 if array.dtype.kind != "f" and array.itemsize > 2 else None)


@dataclass(eq=False, kw_only=True)
class Artefact(Filter):
    """A filter that reads the image where it lies and in its own dtype, where `operation` would get a float copy."""

    def changed(self, values: np.ndarray, image: ImageView, *args: Any, **params: Any) -> np.ndarray:
        """A new array like `values`, which comes from `values_of`, or `values` itself for no change."""
        raise NotImplementedError

    def contribute(self, plan: Plan, params: Params) -> None:
        for layer in self.layers(plan):
            self.change(layer, params)

    def change(self, layer: Layer, params: Params) -> None:
        """Calls `changed` for one image."""
        values, image = values_of(layer), ImageView(layer, self.value_range)
        clip = Clip(image.low, image.high) if self.clip else None
        result = self.changed(values, image, **params)
        if result is not values:
            layer.put(result, copy=False)
        if clip:
            layer.adjust(clip)
