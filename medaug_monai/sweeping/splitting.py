"""Which images train a sweep's generators, and which rank them. A datalist's test section is never read."""

import logging
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files.cases import Case, Location, is_datalist, listed_cases, write_datalist
from ..files.spacing import evenly_spaced
from ..learning.fingerprints import Fingerprints
from ..learning.pictures import each, survey

_log = logging.getLogger(__name__)
_FEWEST, _HELD_SHARE = 2, 0.2


@dataclass(frozen=True)
class Split:
    training: list[Case]
    validation: list[Case]
    is_given: bool


def _held_out(location: Location, cases: list[Case]) -> Split:
    groups = defaultdict(list)
    for case in cases:
        groups[case.image if case.group is None else str(case.group)].append(case)
    held: list[Case] = []
    for group in random.Random(0).sample(list(groups.values()), len(groups))[1:]:
        if len(held) < max(_HELD_SHARE * len(cases), _FEWEST):
            held += group
    if len(held) < _FEWEST:
        raise InputError(f"{location} has too few images or groups to hold {_FEWEST} images out for validation")
    if all(case.group is None for case in cases):
        _log.warning(
            f"Ranking by {len(held)} random images of {location}. If several show one patient, list their `group` or "
            "a validation section in a datalist"
        )
    names = {case.image for case in held}
    return Split([case for case in cases if case.image not in names], held, is_given=False)


def split(location: Location, cases: list[Case]) -> Split:
    """By the datalist's validation section, or else by holding out whole groups."""
    given = listed_cases(location, "validation", required=False) if is_datalist(location) else []
    if 0 < len(given) < _FEWEST:
        raise InputError(f"the validation section of {location} needs at least {_FEWEST} images")
    return Split(cases, given, is_given=True) if given else _held_out(location, cases)


def unseen(parts: Split, trained_on: Fingerprints, most: int) -> list[Case]:
    """Up to `most` validation images, evenly spaced. One that training holds too would reward memorising."""
    cases = evenly_spaced(parts.validation, most)
    overlaps = dict(zip((case.image for case in cases), each(trained_on.overlap, cases), strict=True))
    kept = [case for case in cases if not overlaps[case.image]]
    if len(kept) < (len(cases) if parts.is_given else _FEWEST):
        image, how = next(pair for pair in overlaps.items() if pair[1])
        raise InputError(f"the validation image {image} {how} that the generators train on; keep the two apart")
    return kept


class Data:
    """A sweep's images. With a target domain, that is split too.

    Attributes:
        inputs: Validation images for a generator that needs an input.
        real: The validation images that its results should resemble.
        peers: Training images of that kind.
    """

    def __init__(
        self, locations: dict[str, Location | None], cases: list[Case], targets: list[Case], most: int
    ) -> None:
        self._locations, given = locations, {"images": cases, "target": targets}
        self._splits = {role: split(place, given[role]) for role in given if (place := locations[role])}
        self.training = [case for parts in self._splits.values() for case in parts.training]
        self.form = form = survey(self.training)[0]
        self.trained_on = Fingerprints.of(self.training, form)
        held_out = [unseen(parts, self.trained_on, most) for parts in self._splits.values()]
        self.inputs, self.real = held_out[0], held_out[-1]
        self.peers = evenly_spaced([*self._splits.values()][-1].training, most)
        for some in held_out:  # fails now, not after a trial
            each(lambda original: (original.unit(form), original.indices(form)), some)
        if form.is_labelled and self.inputs[0].label is None:
            raise InputError(
                f"the training images have labels, so the validation section of {locations['images']} needs them too"
            )

    def for_training(self, lists: Path) -> dict[str, Location | None]:
        """`train`'s arguments. Where images were held out, it gets a datalist of the others."""
        arguments = dict(self._locations)
        for role, parts in self._splits.items():
            if not parts.is_given:
                arguments[role] = listed = lists / f"{role}.json"
                write_datalist(listed, parts.training, [{}] * len(parts.training))
        return arguments | ({} if self._splits["images"].is_given else {"labels": None})
