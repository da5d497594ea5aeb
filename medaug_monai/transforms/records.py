"""The JSON record of one call: all that is needed to repeat it or to undo its geometry."""

import json
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from pydantic_core import to_json

from ..errors import InputError
from ..plan.grid import Grid
from ..plan.route import Route
from ..registry import installed
from .arguments import argument_types
from .marks import NO_MARKS, Marks
from .roles import Key

if TYPE_CHECKING:
    from .step import Params, Step

VERSION = 1

# Steps defined in a user's own script have no recipe name. A record names their class, but never imports anything.
_defined_classes: dict[str, type[Step]] = {}


def remember_class(cls: type[Step]) -> None:
    _defined_classes[cls.__name__] = cls


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a step's arguments and parameters must be JSON values, not {type(value).__name__}")


def encode(value: Any) -> str:
    return to_json(value, ensure_ascii=True, fallback=_plain).decode()  # several times as fast as `json`


@cache
def name_of(cls: type) -> str:
    """The recipe name, or failing that the class's."""
    transforms = installed().transforms
    names = (item.name for item in transforms if item.class_name == cls.__name__ and item.load() is cls)
    return next(names, cls.__name__)


def describe(step: Step) -> dict[str, Any]:
    """A step as a recipe entry with every argument spelt out, so that equal recipes compare equal."""
    arguments = {name: getattr(step, name) for name in argument_types(type(step)) if name != "recipe"}
    if "steps" in arguments:
        arguments["steps"] = [describe(inner) for inner in arguments["steps"]]
    return json.loads(encode({name_of(type(step)): {name: a for name, a in arguments.items() if a is not None}}))


@lru_cache(maxsize=256)
def _rebuilt(cls: type[Step], arguments: str) -> Step:
    with torch.random.fork_rng(devices=[]):  # a new step takes its seed from torch; a replay must not disturb that
        return cls(**json.loads(arguments), label_keys=())


def _class_named(name: str) -> type[Step]:
    transforms = installed().transforms
    return _defined_classes[name] if name in _defined_classes and name not in transforms else transforms[name].load()


@dataclass
class Record:
    transform: str  # the class that was called
    images: list[Key]
    labels: list[Key]
    grid: Grid  # before the first step
    steps: list[tuple[Step, Params]]
    marks: Marks = NO_MARKS

    def route(self) -> Route:
        """All the geometry, as if no intensity step had stood between."""
        route = Route(self.grid)
        for step, params in self.steps:
            if step.is_geometric:
                for move in step.moves(route.grid, **params):  # type: ignore[attr-defined]
                    route.add(move)
        return route

    def to_json(self) -> str:
        steps = [
            {"name": name_of(type(step)), "arguments": step.recorded_arguments(), "drawn": params}
            for step, params in self.steps
        ]
        grid = {"shape": self.grid.shape, "affine": None if self.grid.affine is None else self.grid.affine.tolist()}
        keys = {"images": self.images, "labels": self.labels}
        keys |= {} if self.marks == NO_MARKS else self.marks._asdict()
        return encode({"version": VERSION, "transform": self.transform, **keys, **grid, "steps": steps})

    @classmethod
    def parse(cls, record: str | bytes | dict[str, Any]) -> Record:
        try:
            fields = record if isinstance(record, dict) else json.loads(record)
            if fields["version"] != VERSION:
                raise InputError(f"the record has version {fields['version']}; this release reads version {VERSION}")
            steps = [
                (_rebuilt(_class_named(step["name"]), encode(step["arguments"])), step["drawn"])
                for step in fields["steps"]
            ]
            grid = Grid.of(fields["shape"], fields["affine"])
            marks = Marks(fields.get("points", ()), fields.get("boxes", ()), fields.get("box_labels"))
            return cls(fields["transform"], fields["images"], fields["labels"], grid, steps, marks)
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"this is not a record of one sample: {error!r}") from error
