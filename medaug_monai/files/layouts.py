"""How public data sets and nnU-Net arrange their files."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from .scan import Source
from .suffixes import split_suffix

# The folders of the images, the labels and the field of view, then those that are left out.
_LAYOUTS = (
    ("imagestr", "labelstr", ""),  # Decathlon, nnU-Net
    ("images", "1st_manual", "mask", "2nd_manual"),  # DRIVE
    ("images", "manual1", "mask"),  # HRF
    ("images", "labels", "fov"),
)
_FUNDUS_FOV = re.compile(r"\d\d_(test|training|h|g|dr)_mask\.")  # DRIVE and HRF, which may come without labels
_CHANNEL = re.compile(r"(.+)_(\d{4})")


def without_test_scans(sources: list[Source]) -> list[Source]:
    """Where `imagesTr` is among them, at any depth."""
    folders = [set(source.name.casefold().split("/")[:-1]) for source in sources]
    if not any("imagestr" in names for names in folders):
        return sources
    return [source for source, names in zip(sources, folders, strict=True) if not names & {"imagests", "labelsts"}]


def by_role(sources: Sequence[Source]) -> list[list[Source]] | None:
    """The images, labels and fields of view, if the sources' top folders are those of a known layout."""
    folders = defaultdict(list)
    for source in sources:
        folder, _, name = source.name.partition("/")
        folders[folder.casefold()].append(replace(source, name=name))
    if folders.keys() == {"images", "mask"} and all(_FUNDUS_FOV.match(one.name) for one in folders["mask"]):
        return [folders["images"], [], folders["mask"]]
    layout = next((names for names in _LAYOUTS if set(names[:2]) <= folders.keys() <= set(names)), None)
    return None if layout is None else [folders[name] for name in layout[:3]]


def _declared_channels(file: Path) -> int:
    """In the dataset.json above nnU-Net's folder of images."""
    try:
        facts = json.loads((file.absolute().parents[1] / "dataset.json").read_bytes())
        return len(facts.get("channel_names") or facts["modality"])
    except OSError, ValueError, LookupError, AttributeError, TypeError:
        return 0


def with_channels_joined(images: list[Source], labels: Sequence[Source]) -> list[Source]:
    """nnU-Net's `case_0000` and `case_0001` are one scan. Numbered scans look alike, but have a label each."""
    groups: dict[str, dict[int, Source]] = defaultdict(dict)
    for image in images:
        stem, suffix = split_suffix(image.name)
        if image.is_dicom or not (match := _CHANNEL.fullmatch(stem)):
            return images
        groups[match[1] + suffix][int(match[2])] = image
    count = max(map(len, groups.values()))
    if labels:
        stems = {split_suffix(label.name)[0] for label in labels}
        are_channels = all(split_suffix(name)[0] in stems for name in groups)
    else:
        are_channels = _declared_channels(images[0].files[0]) > 1
    if count == 1 or not are_channels:
        return images
    for name, channels in groups.items():
        if missing := set(range(count)) - channels.keys():
            raise InputError(f"{name} has no channel {min(missing):04}, though a case has {count} channel files")
    return [Source(name, tuple(parts[index].files[0] for index in range(count))) for name, parts in groups.items()]
