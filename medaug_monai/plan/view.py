"""What an intensity step may know about an image."""

from functools import cached_property

import numpy as np

from .layer import Layer


class ImageView:
    """An image as the earlier steps leave it. Each figure is measured only when a step asks for it.

    `low`, `high` and `span` give the value range: `value_range` if set, 0 to 255 for uint8, else the image's own.
    `stream` differs between the images of a sample; mix it into a seed to give each its own random field.
    """

    def __init__(self, layer: Layer, value_range: tuple[float, float] | None) -> None:
        self.name, self.grid, self.channels, self.stream = layer.name, layer.grid, layer.channels, layer.stream
        self._layer, self._value_range = layer, value_range

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self._value_range or ((0.0, 255.0) if self._layer.dtype == np.uint8 else self._layer.extremes)

    @property
    def low(self) -> float:
        return self._range[0]

    @property
    def high(self) -> float:
        return self._range[1]

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def mean(self) -> float:
        return self._layer.mean
