"""What a converter is given, and what it gives back."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from monai.utils import ensure_tuple

from ..transforms.roles import Key


class LeftAloneError(Exception):
    """A transform cannot be converted faithfully. The message is the reason."""


def require(condition: Any, reason: str) -> None:
    if not condition:
        raise LeftAloneError(reason)


@dataclass(frozen=True)
class Context:
    labels: Collection[Key]
    overrides: Mapping[Key, Mapping[str, Any]]  # a lazy Compose's, which replace the transform's own modes


@dataclass
class Conversion:
    name: str  # in recipes
    arguments: dict[str, Any]
    gives_floats: bool = False  # whether MONAI's returns float32, whatever it gets
    drops: tuple[Key, ...] = ()  # the keys that MONAI's removes from the sample
    notes: list[str] = field(default_factory=list)  # how its results differ


Converter = Callable[[Any, Context], Conversion]
CONVERTERS: dict[type, Converter] = {}


def converts(*classes: type) -> Callable[[Converter], Converter]:
    """For these classes exactly: a subclass may do anything."""

    def register(converter: Converter) -> Converter:
        CONVERTERS.update(dict.fromkeys(classes, converter))
        return converter

    return register


def ordered(bounds: Any) -> list[float]:
    """NumPy's old generator, which MONAI uses, takes the ends of a range in either order."""
    return sorted(map(float, bounds))


def sizes(given: Any) -> list[Any]:
    """MONAI keeps a whole axis for None, as for -1."""
    return [-1 if size is None else size for size in ensure_tuple(given, wrap_array=False)]
