"""Finds a study's images, and where each synthetic one's real background is."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import InputError
from ..files.cases import Case, Location, cases_to_judge, is_datalist
from ..files.output import is_output_folder
from ..files.pairing import is_named_as_label
from ..files.scan import Source
from ..files.suffixes import split_suffix
from ..learning.pictures import Original


@dataclass(frozen=True)
class Exhibit:
    """An image that readers may see. With an `original`, it has that one's background outside the case's label."""

    kind: Literal["real", "generated", "replaced"]
    case: Case
    original: Source | None = None

    def foreground(self) -> np.ndarray:
        return Original(self.case).codes(self.case.label) != 0


def find_images(location: Location) -> list[Case]:
    folder = Path(location).expanduser()
    cases = cases_to_judge(location)
    masks = [case.image for case in cases if is_named_as_label(case.image)]
    if 0 < len(masks) < len(cases) and not (is_datalist(location) or is_output_folder(folder)):
        raise InputError(f"{location} holds labels too, such as {masks[0]}; name only the images, or a quoted glob")
    return cases


def _generated_entries(folder: Path) -> dict[str, dict[str, str]]:
    """Only what a generator made: an augmented image no longer lies on its source."""
    if not is_output_folder(folder):
        return {}
    try:
        entries = [json.loads(line) for line in (folder / "manifest.jsonl").read_bytes().splitlines()]
        return {entry["image"]: entry for entry in entries if "family" in json.loads(entry["record"])}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read {folder / 'manifest.jsonl'}: {error}") from error


def _file_name(name: str) -> str:
    return name.rpartition("/")[2]


def from_sources(synthetic: Sequence[Case], sources: Sequence[Case]) -> list[Exhibit]:
    """Each image with the source that its manifest names."""
    entries_in, by_file_name, exhibits = cache(_generated_entries), defaultdict(list), []
    for source in sources:
        by_file_name[_file_name(source.image.name)].append(source)
    for case in synthetic:
        file = case.image.files[0].resolve()
        folder = file.parent.parent
        entry = entries_in(folder).get(file.relative_to(folder).as_posix())
        if entry is None:
            raise InputError(f"no manifest of `medaug generate` gives the source of {case.image}")
        name, namesakes = entry["source"], by_file_name[_file_name(entry["source"])]
        if not split_suffix(name)[1] and not namesakes:  # the bundle's own name
            raise InputError(f"{case.image} was not drawn from a real image")
        # One path is longer if its list or folder was named from further up.
        found = [one for one in namesakes if one.image.name == name] or [
            one for one in namesakes if name.endswith(f"/{one.image.name}") or one.image.name.endswith(f"/{name}")
        ]
        if len(found) != 1:
            raise InputError(f"{len(found)} images are named {name}, the source of {case.image}; give --sources")
        label = Source(entry["label"], (folder / entry["label"],)) if entry.get("label") else found[0].label
        if label is None:
            raise InputError(f"{case.image} has no label to tell its background; generate it with --labels")
        exhibits.append(Exhibit("replaced", replace(case, label=label), found[0].image))
    return exhibits


def from_folder(synthetic: Sequence[Case], replaced: Location) -> list[Exhibit]:
    """Each image's namesake, whose background was replaced elsewhere."""
    by_stem = {split_suffix(case.image.name)[0]: case for case in find_images(replaced)}
    stems = [split_suffix(case.image.name)[0] for case in synthetic]
    if missing := [stem for stem in stems if stem not in by_stem]:
        raise InputError(f"{replaced} has no image named {missing[0]}; it needs one for each synthetic image")
    return [Exhibit("replaced", by_stem[stem]) for stem in stems]
