"""Loads the entry points one at a time, so that a broken plugin takes no other with it."""

import difflib
import os
import pkgutil
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from ..errors import InputError, PluginError
from . import hookspec


@dataclass(frozen=True)
class Provided:
    name: str
    target: str  # "module:Class" for a transform or family, a file for a preset
    distribution: str

    @property
    def class_name(self) -> str:
        return self.target.rpartition(":")[2]

    def load(self) -> Any:
        try:
            return pkgutil.resolve_name(self.target)
        except Exception as error:
            message = f"{self.distribution} provides {self.name!r}, but {self.target} failed to load: {error!r}"
            raise PluginError(message) from error


class Catalogue:
    """One kind of provided thing, by name. A clash of names is an error only for whoever uses that name."""

    def __init__(self, kind: str, failures: list[str]) -> None:
        self._kind, self._failures = kind, failures
        self._claims: dict[str, list[Provided]] = {}

    def add(self, name: str, provided: Provided) -> None:
        claims = self._claims.setdefault(name, [])
        if all(claim.target != provided.target for claim in claims):
            claims.append(provided)

    def __contains__(self, name: str) -> bool:
        return name in self._claims

    def __iter__(self) -> Iterator[Provided]:
        return (provided for name in sorted(self._claims) for provided in self._claims[name])

    def __getitem__(self, name: str) -> Provided:
        if name not in self._claims:
            raise InputError(self.explain_missing(name))
        if len(self._claims[name]) > 1:
            raise PluginError(self._explain_clash(name))
        return self._claims[name][0]

    def explain_missing(self, name: str) -> str:
        near = difflib.get_close_matches(name, self._claims, n=1)
        advice = f"did you mean {near[0]!r}?" if near else "`medaug list` shows those installed."
        return " ".join([f"there is no {self._kind} named {name!r}; {advice}", *self._failures])

    def _explain_clash(self, name: str) -> str:
        providers = " and ".join(f"{claim.distribution} ({claim.target})" for claim in self._claims[name])
        return f"The {self._kind} {name!r} is provided by {providers}; uninstall one."

    def clashes(self) -> list[str]:
        return [self._explain_clash(name) for name, claims in self._claims.items() if len(claims) > 1]


class Registry:
    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.failures: list[str] = []
        self.transforms = Catalogue("transform", self.failures)
        self.classes = Catalogue("class", self.failures)
        self.families = Catalogue("family", self.failures)
        self.presets = Catalogue("preset", self.failures)
        for point in points:
            distribution = point.dist.name if point.dist else point.name
            try:
                self._register(point, distribution)
            except (Exception, SystemExit) as error:
                self.failures.append(f"The plugin {point.name!r} of {distribution} failed to load: {error!r}.")

    def _register(self, point: EntryPoint, distribution: str) -> None:
        manager = pluggy.PluginManager(hookspec.GROUP)  # its own, so that each answer has a known provider
        manager.add_hookspecs(hookspec)
        manager.register(point.load())
        manager.check_pending()
        transforms = [item for answer in manager.hook.medaug_transforms() for item in answer.items()]
        families = [item for answer in manager.hook.medaug_families() for item in answer.items()]
        presets = [(name, os.fspath(file)) for answer in manager.hook.medaug_presets() for name, file in answer.items()]
        for name, target in transforms + families:
            if not (isinstance(name, str) and isinstance(target, str) and re.fullmatch(r"[\w.]+:\w+", target)):
                raise TypeError(f"a hook must map names to 'module:Class', not {name!r} to {target!r}")
        for name, target in transforms:
            provided = Provided(name, target, distribution)
            self.transforms.add(name, provided)
            self.classes.add(provided.class_name, provided)
        for name, target in families:
            self.families.add(name, Provided(name, target, distribution))
        for name, file in presets:
            self.presets.add(name, Provided(name, file, distribution))

    @property
    def problems(self) -> list[str]:
        catalogues = self.transforms, self.classes, self.families, self.presets
        return self.failures + [clash for catalogue in catalogues for clash in catalogue.clashes()]


@cache
def installed() -> Registry:
    return Registry(entry_points(group=hookspec.GROUP))
