"""One of a sample's arrays, as a bundle sees it."""

import numpy as np

from ..errors import InputError
from ..learning.labels import distinct, label_codes, matching_classes, to_indices, to_values
from ..learning.pictures import naming
from ..plan.layer import Layer
from .bundle import Bundle


class Slot:
    """Translates between one of the sample's arrays and the bundle's axis order, values and classes."""

    def __init__(self, layer: Layer, bundle: Bundle, horizontal: int, value_range: tuple[float, float] | None) -> None:
        self.name, self._layer, self._form, self._horizontal = layer.name, layer, bundle.form, horizontal
        self._array, self._value_range = self._turned(layer.on_host()), value_range
        self.shape = self._array.shape[1:]

    def _turned(self, array: np.ndarray) -> np.ndarray:
        return array.swapaxes(1, 2) if self._horizontal else array

    def _range(self) -> tuple[float, float]:
        layer = self._layer
        if layer.channels != self._form.channels and (layer.channels, self._form.channels) != (3, 1):
            raise InputError(f"{self.name!r} has {layer.channels} channels, but the bundle draws {self._form.channels}")
        try:
            return self._value_range or self._form.range_for(layer.dtype, *layer.extremes)
        except InputError as error:
            raise InputError(f"{self.name!r}: {error}; generate before normalising, or give value_range") from None

    def original(self) -> np.ndarray:
        """A copy, in the sample's own axis order."""
        return self._turned(self._array).copy()

    def unit(self) -> np.ndarray:
        low, high = self._range()
        return (self._array.astype(np.float32) - low) / (high - low)

    def put_image(self, unit: np.ndarray) -> None:
        low, high = self._range()
        self._layer.put(self._turned(np.broadcast_to(low + (high - low) * unit, self._array.shape)))

    def _codes(self) -> np.ndarray:
        if len(self._array) > 1 and not (len(self._array) == 3 and self._array.max() > 1):
            raise InputError(f"it has {len(self._array)} channels; generate before one-hot encoding")
        return label_codes(self._array)

    def indices(self) -> np.ndarray:
        with naming(repr(self.name)):
            return to_indices(self._codes(), self._form.classes)

    def _classes(self, foreground: int | None) -> tuple[int, ...]:
        """The label's own values. An empty mask has none to show, so it gets `foreground` or else the bundle's."""
        held, classes = distinct(self._codes()), self._form.classes
        if len(classes) == 2 and self._layer.dtype == bool:
            return 0, 1
        return (
            (0, foreground) if foreground and len(classes) == 2 and not any(held) else matching_classes(held, classes)
        )

    def put_label(self, indices: np.ndarray, foreground: int | None) -> None:
        with naming(repr(self.name)):
            values = to_values(indices, self._classes(foreground))
            if len(values) > len(self._array) or (values.astype(self._layer.dtype) != values).any():
                raise InputError(f"its dtype or channels cannot hold the bundle's classes, {list(self._form.classes)}")
        self._layer.put(self._turned(np.broadcast_to(values, self._array.shape)))
