"""nnU-Net's `case_0000` and `case_0001` are the channels of one scan. Numbered scans and frames look just the same."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .reading import read, share_a_grid
from .scan import Source
from .spacing import evenly_spaced
from .suffixes import PICTURES, split_suffix

_log = logging.getLogger(__name__)
_NUMBERED = re.compile(r"(.+)_(\d{4})")
_MOST_UNDECLARED = 8  # with more, they are frames or numbered scans
_CASES_READ = 2

Numbered = dict[int, Source]


def _declared_channels(file: Path) -> int:
    """In the dataset.json above nnU-Net's folder of images."""
    try:
        facts = json.loads((file.absolute().parents[1] / "dataset.json").read_bytes())
        return len(facts.get("channel_names") or facts["modality"])
    except OSError, ValueError, LookupError, AttributeError, TypeError:
        return 0


def _could_be_channels(files: Numbered) -> bool:
    if not 1 < len(files) <= _MOST_UNDECLARED or files.keys() != set(range(len(files))):
        return False
    with suppress(InputError):  # a damaged file is named when its turn comes
        first = read(files[0])
        return all(share_a_grid(first, read(files[number])) for number in range(1, len(files)))
    return True


def _look_like_channels(groups: list[Numbered], all_are_numbered: bool) -> bool:
    """With nothing to declare it. Pictures of one size, or a single run of numbers, may as well be separate scans."""
    tried = evenly_spaced([files for files in groups if len(files) > 1], _CASES_READ)
    if not all(map(_could_be_channels, tried)):
        return False
    first, second = tried[0][0], tried[0][1]
    is_nnunets = first.files[0].absolute().parent.name.casefold() in ("imagestr", "imagests")
    are_several_volumes = len(groups) > 1 and split_suffix(first.name)[1] not in PICTURES
    are_alike = all_are_numbered and all(files.keys() == tried[0].keys() for files in groups)
    are_channels = are_alike and (is_nnunets or are_several_volumes)
    if are_channels:
        _log.warning(f"{first} and {second.name} are taken as one scan's channels. If they are not, use a datalist")
    else:
        _log.warning(
            f"{first} and {second.name} are taken as separate scans. If they are one scan's channels, give nnU-Net's "
            "labels or dataset.json, or list them together as one `image` of a datalist"
        )
    return are_channels


def with_channels_joined(images: list[Source], labels: Sequence[Source]) -> list[Source]:
    """The labels tell best, as channels have one between them. Then nnU-Net's dataset.json, and then the files."""
    groups: dict[str, Numbered] = defaultdict(dict)
    for image in images:
        stem, suffix = split_suffix(image.name)
        if not image.is_dicom and (match := _NUMBERED.fullmatch(stem)):
            groups[match[1] + suffix][int(match[2])] = image
    count, all_are_numbered = max(map(len, groups.values()), default=1), sum(map(len, groups.values())) == len(images)
    if count == 1:
        return images
    if labels:
        stems = {split_suffix(label.name)[0] for label in labels}
        are_channels = all_are_numbered and all(split_suffix(name)[0] in stems for name in groups)
    elif all_are_numbered and (declared := _declared_channels(images[0].files[0])):
        are_channels = declared > 1
    else:
        are_channels = _look_like_channels(list(groups.values()), all_are_numbered)
    if not are_channels:
        return images
    for name, channels in groups.items():
        if missing := set(range(count)) - channels.keys():
            raise InputError(f"{name} has no channel {min(missing):04}, though a case has {count} channel files")
    return [Source(name, tuple(parts[index].files[0] for index in range(count))) for name, parts in groups.items()]
