"""The base classes of transforms that draw from a bundle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator, PositiveInt

from ..errors import InputError
from ..plan.grid import Grid
from ..plan.planner import Plan
from ..transforms.itk_images import is_itk_image
from ..transforms.roles import looks_like_label
from ..transforms.step import Params, Step
from ..transforms.values import shared_grid
from .bundle import Bundle
from .family import Ability
from .making import Maker
from .slots import Slot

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

    ability: ClassVar[Ability]
    ndims: ClassVar = (2,)

    def check(self) -> None:
        Maker.of(Bundle.named(self.bundle), self.ability)  # fails now, and loads before workers fork

    def sample(self, rng: Generator, grid: Grid) -> Params:
        return {"seed": int(rng.integers(2**53)), "weights": Bundle.named(self.bundle).digest}

    def contribute(self, plan: Plan, params: Params) -> None:
        bundle = Bundle.named(self.bundle)
        if params["weights"] != bundle.digest:
            raise InputError(f"the record was made with other weights than {self.bundle} now holds")
        images, labels = plan.images(), [layer for layer in plan.layers if layer.is_label]
        if plan.grid.ndim != 2:
            raise InputError(f"{type(self).__name__} takes 2D samples, not one of shape {plan.grid.shape}")
        shared_grid(plan.layers, must_agree=True)
        axis = int(plan.grid.runs(1, "LR") if self.horizontal_axis is None else self.horizontal_axis)
        slots = ([Slot(layer, bundle, axis, self.value_range) for layer in layers] for layers in (images, labels))
        self.replace(Maker.of(bundle, self.ability), np.random.default_rng(params["seed"]), plan, *slots)

    def replace(self, maker: Maker, rng: Generator, plan: Plan, images: list[Slot], labels: list[Slot]) -> None:
        raise NotImplementedError


def describes_anatomy(key: Any, value: Any) -> bool:
    """Another picture, or a label of any kind: a map, a class, or a file that is yet to be loaded."""
    is_bookkeeping = str(key).endswith(("_meta_dict", "_transforms"))
    shape = getattr(value, "shape", ())
    is_picture = len(shape) > 2 or (len(shape) == 2 and min(shape) > 4) or is_itk_image(value)  # an affine is 4 by 4
    is_named = looks_like_label(key) or any(word in str(key).lower() for word in ("box", "diagnos"))
    return is_picture or (is_named and not is_bookkeeping)


@dataclass(eq=False, kw_only=True)
class NewPair(Generative):
    """Replaces the image and its label together. Nothing else in the sample may describe the old anatomy.

    Args:
        label_value: What marks the foreground where the sample's binary label is empty, and so cannot show it. By
            default the value in the bundle's training labels; give 1 for masks of 0 and 1.
    """

    label_value: PositiveInt | None = None

    ability: ClassVar = "sample"
    replaces_labels: ClassVar = True

    def replace(self, maker: Maker, rng: Generator, plan: Plan, images: list[Slot], labels: list[Slot]) -> None:
        stale = [slot.name for slot in images[1:] + labels[maker.form.is_labelled :]]
        stale += [key for key, value in plan.others.items() if describes_anatomy(key, value)]
        if stale:
            replaced = "and one label among its keys" if maker.form.is_labelled else "with a bundle that has no labels"
            raise InputError(f"{type(self).__name__} replaces one image {replaced}; {stale} would no longer match")
        plan.originals.clear()
        unit, indices = maker.pair(rng, [*images, *labels][0].shape)
        for slot in images:
            slot.put_image(unit)
        for slot in labels:
            slot.put_label(indices, self.label_value)


@dataclass(eq=False, kw_only=True)
class _Redrawing(Generative):
    """Replaces only the images among its own keys."""

    def recorded_arguments(self) -> Params:
        return super().recorded_arguments() | {"keys": self.keys}

    def _own(self, images: list[Slot], plan: Plan) -> list[Slot]:
        own = [slot for slot in images if slot.name in map(str, self.keys)]
        plan.originals |= {slot.name: slot.original() for slot in own}
        return own


@dataclass(eq=False, kw_only=True)
class NewImage(_Redrawing):
    """Replaces each image with one drawn for the sample's first label, which stays as it is."""

    ability: ClassVar = "render"

    def replace(self, maker: Maker, rng: Generator, plan: Plan, images: list[Slot], labels: list[Slot]) -> None:
        if not labels:
            raise InputError(f"{type(self).__name__} needs a label among its keys")
        for slot in self._own(images, plan):
            slot.put_image(maker.image_for(rng, labels[0].indices(), slot.unit()))


@dataclass(eq=False, kw_only=True)
class Translated(_Redrawing):
    """Replaces each image with its translation into the bundle's domain. Labels stay as they are."""

    ability: ClassVar = "translate"

    def replace(self, maker: Maker, rng: Generator, plan: Plan, images: list[Slot], labels: list[Slot]) -> None:
        indices = labels[0].indices() if labels and maker.synthesiser.reads_labels else None
        for slot in self._own(images, plan):
            slot.put_image(maker.translated(rng, slot.unit()[: maker.form.channels], indices))
