"""The scans that a file, a folder or a glob stands for."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from ..errors import InputError
from .dicom import group_series, has_dicom_preamble
from .output import is_output_folder
from .scan import Source
from .suffixes import DICOM, split_suffix

_FORMATS = "NIfTI, NRRD, MetaImage, DICOM, PNG, JPEG, TIFF, GIF, BMP or WebP"
_CLUTTER = {"__macosx", "$recycle.bin", "system volume information", "@eadir", "#recycle", "lost+found"}


def _is_clutter(name: str) -> bool:
    """ISIC's superpixel maps lie among its images, but are neither images nor labels."""
    return name.startswith(".") or name.casefold() in _CLUTTER or name.endswith("_superpixels.png")


def _files_below(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links, once each, and leaves out earlier output, which would otherwise be augmented again."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if _is_clutter(path.name):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen and not is_output_folder(path):
            yield from _files_below(path, seen)


def _expand(pattern: str) -> tuple[Path, list[Path]]:
    """The folder that names are relative to, and the files. The folder does not depend on which files exist."""
    path = Path(pattern).expanduser()
    if path.exists():
        return (path, list(_files_below(path, set()))) if path.is_dir() else (path.parent, [path])
    root = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))
    if root == path:
        raise InputError(f"{pattern} does not exist")
    files: list[Path] = []
    for match in sorted(map(Path, glob.glob(str(path), recursive=True))):  # noqa: PTH207 - the pattern may be absolute
        below = [match, *match.parents][: len(match.parts) - len(root.parts)]
        if not any(_is_clutter(part.name) or is_output_folder(part) for part in below):
            files += _files_below(match, set()) if match.is_dir() else [match]
    return root, list(dict.fromkeys(files))


def _dicom_sources(root: Path, folder: Path, files: list[Path]) -> Iterator[Source]:
    groups = group_series(files)
    volumes = [group for group in groups if len(group) > 1]
    # A volume is named after its folder: the tags that describe it may name the patient.
    name = Path(os.path.normpath(folder.absolute())).name if folder == root else folder.relative_to(root).as_posix()
    for number, volume in enumerate(volumes, 1):
        yield Source(name if len(volumes) == 1 else f"{name}/series{number}", volume, is_dicom=True)
    for group in groups:
        if len(group) == 1:
            yield Source(group[0].relative_to(root).as_posix(), group, is_dicom=True)


def find_scans(pattern: str | os.PathLike[str]) -> list[Source]:
    root, files = _expand(os.fspath(pattern))
    sources, dicom = [], defaultdict(list)
    for path in files:
        suffix = split_suffix(path)[1]
        if suffix in DICOM or (not suffix and path.is_file() and has_dicom_preamble(path)):
            dicom[path.parent].append(path)
        elif suffix:
            sources.append(Source(path.relative_to(root).as_posix(), (path,)))
    for folder, slices in dicom.items():
        sources += _dicom_sources(root, folder, slices)
    if not sources:
        raise InputError(f"found no {_FORMATS} in {pattern}")
    return sorted(sources, key=lambda source: source.name)
