"""The base classes of transforms that draw from a bundle."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator

from ..errors import InputError
from ..learning.labels import distinct, label_codes, matching_classes, to_indices, to_values
from ..learning.pictures import naming
from ..plan.grid import Grid
from ..plan.layer import Layer
from ..plan.planner import Plan
from ..transforms.roles import looks_like_label
from ..transforms.step import Params, Step
from .bundle import Bundle
from .making import Maker

BundleName = Annotated[str, BeforeValidator(lambda name: str(name) if isinstance(name, Path) else name)]


@dataclass(eq=False, kw_only=True)
class Generative(Step):
    """Replaces a 2D sample's image with a generated one of the same size, dtype and value range.

    Args:
        bundle: A folder from `medaug train`, or a shipped bundle's name.
        horizontal_axis: The axis that runs left to right. By default the affine's; without one 0, as MONAI loads
            pictures. Give 1 for arrays of (channels, rows, columns).
    """

    bundle: BundleName
    horizontal_axis: Literal[0, 1] | None = None

    ability: ClassVar[str]

    def check(self) -> None:
        Maker(Bundle.named(self.bundle), self.ability)  # fails now, and loads before workers fork

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"seed": int(rng.integers(2**53)), "weights": Bundle.named(self.bundle).digest}

    def contribute(self, plan: Plan, params: Params) -> None:
        bundle = Bundle.named(self.bundle)
        if params["weights"] != bundle.digest:
            raise InputError(f"the record was made with other weights than {self.bundle} now holds")
        if plan.grid.ndim != 2:
            raise InputError(f"{type(self).__name__} takes 2D samples, not one of shape {plan.grid.shape}")
        images, labels = plan.images(), [layer for layer in plan.layers if layer.is_label]
        axis = self.horizontal_axis
        axis = int(plan.grid.runs(1, "LR")) if axis is None else axis
        sides = [_Side(layer, bundle, axis, self.value_range) for layer in [*images, *labels]]
        rng = np.random.default_rng(params["seed"])
        self.replace(Maker(bundle, self.ability), rng, sides[: len(images)], sides[len(images) :], plan.other_keys)

    def replace(
        self, maker: Maker, rng: Generator, images: list["_Side"], labels: list["_Side"], others: Sequence[Any]
    ) -> None:
        raise NotImplementedError


class _Side:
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

    def put_label(self, indices: np.ndarray) -> None:
        with naming(repr(self.name)):
            is_mask = self._layer.dtype == bool and len(self._form.classes) == 2
            values = to_values(
                indices, (0, 1) if is_mask else matching_classes(distinct(self._codes()), self._form.classes)
            )
            if len(values) > len(self._array) or (values.astype(self._layer.dtype) != values).any():
                raise InputError(f"its dtype or channels cannot hold the bundle's classes, {list(self._form.classes)}")
        self._layer.put(self._turned(np.broadcast_to(values, self._array.shape)))


@dataclass(eq=False, kw_only=True)
class NewPair(Generative):
    """Replaces the image and its label together. Nothing else in the sample may describe the old anatomy."""

    ability: ClassVar = "sample"
    replaces_labels: ClassVar = True

    def replace(
        self, maker: Maker, rng: Generator, images: list[_Side], labels: list[_Side], others: Sequence[Any]
    ) -> None:
        stale = [side.name for side in images[1:] + labels[1:]] + list(filter(looks_like_label, others))
        if stale:
            raise InputError(
                f"{type(self).__name__} replaces one image and one label among its keys; {stale} would no longer match"
            )
        unit, indices = maker.pair(rng, [*images, *labels][0].shape)
        for side in images:
            side.put_image(unit)
        for side in labels:
            side.put_label(indices)


@dataclass(eq=False, kw_only=True)
class NewImage(Generative):
    """Replaces the image with one drawn for the sample's first label, which stays as it is."""

    ability: ClassVar = "render"

    def replace(
        self, maker: Maker, rng: Generator, images: list[_Side], labels: list[_Side], others: Sequence[Any]
    ) -> None:
        if not labels:
            raise InputError(f"{type(self).__name__} needs a label among its keys")
        for side in images:
            side.put_image(maker.image_for(rng, labels[0].indices(), side.unit()))
