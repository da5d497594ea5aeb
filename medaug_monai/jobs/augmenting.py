"""`medaug augment`."""

import logging
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..augmenting.samples import Sample, has_labels_on_white, transform_for
from ..errors import InputError
from ..execution.ranks import team
from ..execution.resources import available_cores, scans_at_once
from ..execution.workers import run_all
from ..files.cases import Case, Location, find_cases, is_datalist
from ..files.datalists import read_datalist
from ..files.output import FOLDERS, OutputFolder, flat_stems, is_output_folder
from ..files.spacing import evenly_spaced
from ..files.suffixes import split_suffix
from ..transforms.augment import Augmentd
from ..transforms.recipes import load_recipe
from ..transforms.records import describe

_log = logging.getLogger(__name__)
_MOST_COPIES = 1_000_000
_REHEARSED = 4


def _is_own_output(case: Case, out: Path) -> bool:
    """The output folder may be the input's own, or its parent."""
    file = case.image.files[0]
    is_copy = re.search(r"_aug\d{3,}(_\d{4})?$", split_suffix(file)[0]) and file.parent.name in FOLDERS.values()
    return bool(is_copy) and is_output_folder(out) and file.parent.parent.samefile(out)


def _refuse_leaks(datalist: Location, cases: list[Case], folder: OutputFolder) -> None:
    """Only as written, as the held-out files need not be here."""
    path = Path(datalist).expanduser()
    training = {str(entry["image"]) for entry in read_datalist(path, "training")}
    earlier = folder.source_names() - {case.image.name for case in cases}
    for entry in read_datalist(path, "test", required=False):
        if str(entry["image"]) in training:
            raise InputError(f"{datalist} lists {entry['image']} both for training and for the test")
        if Path(str(entry["image"])).as_posix() in earlier:
            raise InputError(f"{folder.path} holds copies of {entry['image']}, now a test scan; choose another folder")


def _prepared(
    images: Location, out: Location, recipe: Any, labels: Location | None, copies: int, seed: int
) -> tuple[list[Case], Augmentd, OutputFolder]:
    if not 1 <= copies <= _MOST_COPIES:
        raise InputError(f"copies must be from 1 to {_MOST_COPIES:,}, not {copies}")
    load_recipe(recipe)  # fails before a large folder is searched
    path = Path(out).expanduser()
    cases = [case for case in find_cases(images, labels) if not _is_own_output(case, path)]
    if not cases:
        raise InputError(f"{images} holds only the output of {out}; choose another output folder")
    transform = transform_for(recipe, cases)
    folder = OutputFolder(path, {"recipe": describe(transform), "seed": seed})
    if is_datalist(images):
        _refuse_leaks(images, cases, folder)
    return cases, transform, folder


def rehearse(
    images: Location, out: Location, recipe: Any, labels: Location | None = None, copies: int = 1, seed: int = 0
) -> dict[str, Any]:
    """What `augment` would do: its `cases`, the `bytes` that it would write, and the `free` ones. It writes nothing.

    The size is an estimate, from a few scans that are augmented in memory. The others are not read.
    """
    cases, transform, folder = _prepared(images, out, recipe, labels, copies, seed)
    on_white = has_labels_on_white(cases, transform)
    flat_stems([case.image for case in cases])
    sizes = [sum(source.bytes_on_disk() for source in case.sources) for case in cases]
    read = written = 0
    for index in evenly_spaced(range(len(cases)), _REHEARSED):
        try:
            sample = Sample.read(cases[index], on_white).augmented(transform, seed, 0)
        except InputError as error:
            _log.warning(error)
            continue
        read += sizes[index]
        written += len(sample.record) + sum(len(scan.encoder.encode(scan)) for scan in sample.scans.values())
    growth = written / read if read else 1
    existing = next(place for place in (folder.path, *folder.path.absolute().parents) if place.exists())
    return {"cases": cases, "bytes": round(growth * sum(sizes) * copies), "free": shutil.disk_usage(existing).free}


def augment(
    images: Location,
    out: Location,
    recipe: Any,
    labels: Location | None = None,
    copies: int = 1,
    seed: int = 0,
    workers: int | None = None,
) -> int:
    """Writes augmented copies of every scan into `out`, and returns how many.

    A scan that cannot be used does not stop the others; an InputError names it at the end.
    """
    workers = available_cores() if workers is None else workers
    if workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    cases, transform, folder = _prepared(images, out, recipe, labels, copies, seed)
    on_white = has_labels_on_white(cases, transform)
    stems = flat_stems([case.image for case in cases])
    # With few scans, workers split the copies. All ranks must count alike, however many cores each has.
    shares = min(copies, -(-sum(team().gathered(workers)) // len(cases)))

    def work(task: int) -> Iterator[None]:
        (index, share), original = divmod(task, shares), None
        for number in range(share, copies, shares):
            case, stem = cases[index], f"{stems[index]}_aug{number:03}"
            if not folder.holds(stem, case.sources):
                original = original or Sample.read(case, on_white)
                sample = original.augmented(transform, seed, number)
                folder.add(stem, sample.scans, case.provenance | {"record": sample.record}, case.sources)
            yield

    run_all(work, range(len(cases) * shares), len(cases) * copies, folder, workers, scans_at_once(cases))
    return len(cases) * copies
