"""What a pipeline holds, however deeply nested: its classes, its keys, and which of those are labels."""

from collections.abc import Iterator, Sequence
from typing import Any

from monai.transforms import Compose

from ..transforms.arguments import as_tuple
from ..transforms.roles import Key, looks_like_label
from .geometry import LINEAR, NEAREST


def _leaves(transform: Any) -> Iterator[Any]:
    """The transform, or all that it holds. Wrappers such as `RandLambdad` hold nothing that can be seen."""
    if isinstance(transform, Compose):
        for inner in transform.transforms:
            yield from _leaves(inner)
    else:
        yield transform


def class_names(transforms: Sequence[Any]) -> set[str]:
    return {cls.__name__ for outer in transforms for leaf in _leaves(outer) for cls in type(leaf).__mro__}


def all_keys(compose: Compose) -> set[Key]:
    return {key for transform in _leaves(compose) for key in as_tuple(getattr(transform, "keys", ()))}


def find_labels(compose: Compose) -> set[Key]:
    """Keys named like labels, and those that the pipeline never interpolates and never changes in intensity."""
    nearest: set[Key] = set()
    images: set[Key] = set()
    overrides = (compose.overrides or {}) if compose.lazy is not False else {}
    overriding = {key: override["mode"] for key, override in overrides.items() if "mode" in override}
    modes = list(overriding.items())
    for transform in _leaves(compose):
        keys = as_tuple(getattr(transform, "keys", ()))
        own = zip(keys, as_tuple(getattr(transform, "mode", ())), strict=False)
        modes += [(key, mode) for key, mode in own if key not in overriding]
        if type(transform).__module__.startswith("monai.transforms.intensity"):
            images.update(keys)
    for key, mode in modes:
        if str(mode) in NEAREST + LINEAR:
            (nearest if str(mode) in NEAREST else images).add(key)
    return set(filter(looks_like_label, all_keys(compose))) | (nearest - images)
