"""What a command's IMAGES and --labels stand for: images, each with its label."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import datalists
from .channels import with_channels_joined
from .finding import find_scans
from .layouts import by_role, without_test_scans
from .output import is_output_folder
from .pairing import is_named_as_label, pair, separate
from .scan import Source
from .writing import write_new

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Case:
    image: Source
    label: Source | None = None
    fov: Source | None = None
    group: Any = None

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.image, self.label, self.fov) if source]

    @property
    def provenance(self) -> dict[str, Any]:
        """For the manifest line of a sample that is made from it."""
        return {"source": self.image.name} | ({} if self.group is None else {"group": self.group})


def is_datalist(location: Location) -> bool:
    return Path(location).suffix.lower() in datalists.SUFFIXES


def _listed_scan(datalist: Path, written: str | list[str] | None) -> Source | None:
    if not written:
        return None
    if isinstance(written, list):
        channels = list(filter(None, (_listed_scan(datalist, one) for one in written)))
        if len(channels) > 1 and any(channel.is_dicom for channel in channels):
            raise InputError(f"{datalist}: channels cannot be DICOM, as in {written}; convert them to NIfTI")
        return replace(channels[0], files=tuple(file for channel in channels for file in channel.files))
    written = written.replace("\\", "/")
    path = datalist.parent / Path(written).expanduser()
    try:
        scan, *others = find_scans(path)
    except InputError as error:
        raise InputError(f"{datalist} lists {written}, but {error}") from None
    if others:
        raise InputError(f"{datalist}: {written} holds {len(others) + 1} scans, where an entry takes one")
    # Folders above the list's own say where the data was kept, and may say whose it is.
    name = Path(os.path.relpath(path, datalist.parent)).as_posix()
    return replace(scan, name="/".join(name.split("/")[-2:]) if name.startswith("../") else name)


def listed_cases(location: Location, section: str = "training", required: bool = True) -> list[Case]:
    cases, datalist = [], Path(location).expanduser()
    for entry in datalists.read_datalist(datalist, section, required):
        image, label, fov = (_listed_scan(datalist, entry.get(column)) for column in ("image", "label", "fov"))
        assert image is not None
        cases.append(Case(image, label, fov, None if entry.get("group") == "" else entry.get("group")))
    unlabelled = [case for case in cases if case.label is None]
    if 0 < len(unlabelled) < len(cases):
        raise InputError(f"{datalist}: {unlabelled[0].image} has no label, but other entries do")
    return cases


def _paired(images: list[Source], labels: list[Source], fovs: Sequence[Source] = ()) -> list[Case]:
    images = with_channels_joined(images, labels)
    masks = (pair(images, part) if part else [None] * len(images) for part in (labels, fovs))
    return [Case(*sources) for sources in zip(images, *masks, strict=True)]


def _cases_in(location: Location) -> list[Case]:
    """Labels among the files are taken as labels. As images, they would be blurred into values that mean nothing."""
    sources = without_test_scans(find_scans(location))
    if roles := by_role(sources):
        return _paired(*roles)
    labels = [source for source in sources if is_named_as_label(source)]
    if len(labels) in (0, len(sources)):
        return _paired(sources, [])
    cases = _paired([source for source in sources if not is_named_as_label(source)], labels)
    if unused := set(labels).difference(case.label for case in cases):
        advice = "narrow the files with a quoted glob, or list them in a datalist"
        raise InputError(f"{min(map(str, unused))} is named like a label, but belongs to no image; {advice}")
    return cases


def find_cases(images: Location, labels: Location | None = None) -> list[Case]:
    """Of a datalist, only the training section: augmented test images would leak into training."""
    if labels is None:
        return listed_cases(images) if is_datalist(images) else _cases_in(images)
    cases = listed_cases(images) if is_datalist(images) else list(map(Case, without_test_scans(find_scans(images))))
    if cases[0].label is not None:
        raise InputError(f"{images} already lists labels, so leave out --labels")
    found = [case.label or case.image for case in listed_cases(labels)] if is_datalist(labels) else find_scans(labels)
    sources, found = separate([case.image for case in cases], found)
    named_directly = len(sources) == 1 and Path(labels).expanduser().is_file() and not is_datalist(labels)
    pairs = [Case(sources[0], found[0])] if named_directly else _paired(sources, found)
    listed = {case.image: case for case in cases}
    return [replace(listed.get(case.image, case), label=case.label) for case in pairs]


def cases_to_judge(location: Location) -> list[Case]:
    """An output folder stands for the samples that it lists, whatever else lies in it."""
    folder = Path(location).expanduser()
    return find_cases(folder / "dataset.json" if is_output_folder(folder) else location)


def _entry(source: Source, datalist: Path) -> str | list[str]:
    is_series = source.is_dicom and len(source.files) > 1
    places = [source.files[0].parent] if is_series else source.files
    # Links are not followed: their names may be all that hides the patient's.
    paths = [os.path.relpath(place, datalist.parent) for place in places]
    return paths if len(paths) > 1 else paths[0]


def write_datalist(location: Location, cases: Sequence[Case], details: Sequence[dict[str, Any]]) -> None:
    """A training section that points at the cases' own files, with each one's `details` beside it."""
    path, entries = Path(location).expanduser().resolve(), []
    if path.suffix.lower() != ".json":
        raise InputError(f"{location} must end in .json, as it will hold a datalist")
    for case, extra in zip(cases, details, strict=True):
        sources = {"image": case.image, "label": case.label, "fov": case.fov}
        files = {role: _entry(one, path) for role, one in sources.items() if one}
        entries.append(files | ({} if case.group is None else {"group": case.group}) | extra)
    write_new(path, json.dumps({"training": entries}, indent=1).encode())
