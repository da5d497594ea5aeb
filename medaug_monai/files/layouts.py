"""How public data sets arrange their folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .scan import Source

# The folders of the images, the labels and the field of view, then those that are left out.
_LAYOUTS = (
    ("imagestr", "labelstr", ""),  # Decathlon, nnU-Net
    ("images", "1st_manual", "mask", "2nd_manual"),  # DRIVE
    ("images", "manual1", "mask"),  # HRF
    ("images", "labels", "fov"),
)
_FUNDUS_FOV = re.compile(r"\d\d_(test|training|h|g|dr)_mask\.")  # DRIVE and HRF, which may come without labels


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
