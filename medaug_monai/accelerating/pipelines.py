"""Walks a `Compose`, and joins neighbouring converted transforms into fused ones."""

import copy
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from monai.transforms import Compose, LazyTrait, OneOf, RandomizableTrait, RandomOrder, SomeOf
from monai.utils import MAX_SEED

from ..errors import InputError
from ..transforms.arguments import as_tuple
from ..transforms.recipes import build_steps
from ..transforms.roles import Key
from ..transforms.step import Step
from . import crops, geometry, intensity  # noqa: F401 - importing them registers their converters
from .conversion import CONVERTERS, Context, Conversion, LeftAloneError, require
from .report import Outcome, Report
from .stretch import Stretch
from .survey import all_keys, class_names, find_labels

_CONTAINERS = Compose, OneOf, SomeOf, RandomOrder
# These learn from the affine what earlier transforms did to the image, and we keep the affine.
_FOLLOW_THE_AFFINE = {
    "AffineBoxToImageCoordinated",
    "AffineBoxToWorldCoordinated",
    "ApplyTransformToPointsd",
    "ResampleToMatchd",
    "SpatialResampled",
}
_UNDO_THE_AFFINE = {"Orientationd", "Spacingd"}


def _must_wait(transform: Any, earlier: Sequence[Any]) -> bool:
    """Where MONAI's would have had pending operations applied, or some may be of a transform that we cannot mimic."""
    if not isinstance(transform, LazyTrait) or transform.requires_current_data:
        return True
    left = [part for part in earlier if not isinstance(part, Step)]
    return any(isinstance(part, LazyTrait) and isinstance(part, RandomizableTrait) for part in left)


@dataclass
class _Walk:
    labels: Collection[Key]
    leave: Collection[str]
    report: Report = field(default_factory=Report)

    def container(self, container: Compose, position: str, later: set[str]) -> Compose:
        """`later` names the classes that may run after it. Only a plain `Compose` has neighbours to join."""
        parts: list[Any] = []
        is_sequence, transforms = type(container) is Compose, container.transforms
        for index, transform in enumerate(transforms):
            place = f"{position}{index}"
            after = later | class_names(transforms[index + 1 :] if is_sequence else transforms)
            if type(transform) in _CONTAINERS:
                parts.append(self.container(transform, f"{place}.", after))
                continue
            stretch = parts[-1] if is_sequence and parts and isinstance(parts[-1], Stretch) else None
            try:
                step, conversion = self._convert(transform, container, after)
                joins = stretch is not None and stretch.takes(transform, step)
                require(joins or isinstance(transform, RandomizableTrait), "it is not random")  # a cache can hold it
            except (LeftAloneError, InputError) as reason:
                self.report.append(Outcome(place, type(transform).__name__, None, str(reason)))
                parts.append(transform)
                continue
            if not joins:
                parts.append(Stretch(transform.allow_missing_keys, _must_wait(transform, parts)))
            parts[-1].add(transform, step, conversion)
            self.report.append(Outcome(place, type(transform).__name__, conversion.name, "; ".join(conversion.notes)))
        result = copy.copy(container)  # a new one would reseed the transforms that it shares with the old
        result.R = np.random.RandomState(container.R.randint(MAX_SEED, dtype="uint32"))
        result.transforms = tuple(self._built(part, result.R) for part in parts)
        return result

    def _built(self, part: Any, state: np.random.RandomState) -> Any:
        if not isinstance(part, Stretch):
            return part
        return part.fused(self.labels).set_random_state(int(state.randint(MAX_SEED, dtype="uint32")))

    def _convert(self, transform: Any, container: Compose, after: set[str]) -> tuple[Step, Conversion]:
        require(type(transform).__name__ not in self.leave, "it is named in leave")
        if type(transform) not in CONVERTERS:
            raise LeftAloneError(_why_unknown(transform))
        require(all(isinstance(key, str | int) for key in transform.keys), "its keys are not all names")
        is_lazy = getattr(transform, "lazy", False) if container.lazy is None else container.lazy
        overrides = container.overrides if is_lazy and hasattr(transform, "lazy") else None
        conversion = CONVERTERS[type(transform)](transform, Context(self.labels, overrides or {}))
        [step] = build_steps([{conversion.name: conversion.arguments}])
        if step.is_geometric:
            for name in sorted(after & _FOLLOW_THE_AFFINE):
                raise LeftAloneError(f"a later {name} needs it written into the affine")
            conversion.notes += [f"a later {name} no longer undoes it" for name in sorted(after & _UNDO_THE_AFFINE)]
        elif labels := [key for key in transform.keys if key in self.labels]:
            raise LeftAloneError(f"it changes the values of {labels[0]!r}, which counts as a label; see label_keys")
        return step, conversion


def _why_unknown(transform: Any) -> str:
    if isinstance(transform, Step):
        return "it is already one of medaug-monai's"
    if known := [cls.__name__ for cls in (*CONVERTERS, Compose) if isinstance(transform, cls)]:
        return f"it is a subclass of {known[0]}, and may do something else"
    if not isinstance(transform, RandomizableTrait):
        return "it is not random" if type(transform).__module__.startswith("monai.") else "it is not one of MONAI's"
    return "it has no counterpart" if hasattr(transform, "keys") else "it is not a dictionary transform"


def accelerate(
    compose: Compose | Sequence[Callable[..., Any]],
    label_keys: Key | Sequence[Key] | None = None,
    leave: str | type | Sequence[str | type] = (),
) -> Any:
    """A new `Compose` in which MONAI's common random transforms are fused, and draw from the same distributions.

    The others stay in place and in order. Its `report` says what became of each, and why.

    Args:
        compose: The pipeline, or its list of transforms. It stays as it is.
        label_keys: The keys that hold label maps. By default those containing `label`, `mask` or `seg`, and those
            that the pipeline only ever resamples with `mode="nearest"`.
        leave: Classes, or their names, that are not to be converted.
    """
    if type(compose) not in _CONTAINERS:
        transforms: list[Any] = list(compose) if isinstance(compose, list | tuple) else [compose]
        if not all(map(callable, transforms)):
            raise InputError(f"accelerate takes a Compose or a list of transforms, not {compose!r}")
        compose = Compose(transforms)
    assert isinstance(compose, Compose)
    names = {name if isinstance(name, str) else name.__name__ for name in as_tuple(leave)}
    if stray := sorted(names - class_names([compose])):
        raise InputError(f"leave: the pipeline has no {stray[0]}")
    labels = find_labels(compose) if label_keys is None else as_tuple(label_keys)
    if unknown := [key for key in as_tuple(label_keys or ()) if key not in all_keys(compose)]:
        raise InputError(f"label_keys: no transform of the pipeline has the key {unknown[0]!r}")
    walk = _Walk(labels, names)
    result: Any = walk.container(compose, "", set())
    result.report = walk.report
    return result
