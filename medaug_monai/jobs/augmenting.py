"""`medaug augment`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.cases import Case, Location, find_cases
from ..files.output import FOLDERS, OutputFolder, flat_stems, is_output_folder
from ..files.reading import split_suffix
from ..transforms.records import describe
from .samples import Sample, transform_for
from .workers import available_cores, run_all


def _is_own_output(case: Case, out: Path) -> bool:
    """The output folder may be the input's own, or its parent."""
    file = case.image.files[0]
    is_copy = re.search(r"_aug\d{3,}$", split_suffix(file)[0]) and file.parent.name in FOLDERS.values()
    return bool(is_copy) and is_output_folder(out) and file.parent.parent.samefile(out)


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
    if min(copies, workers) < 1:
        raise InputError(f"copies and workers must be at least 1, not {copies} and {workers}")
    transform, out = transform_for(recipe), Path(out).expanduser()
    cases = [case for case in find_cases(images, labels) if not _is_own_output(case, out)]
    if not cases:
        raise InputError(f"{images} holds only the output of {out}; choose another output folder")
    stems = flat_stems([case.image for case in cases])
    folder = OutputFolder(out, {"recipe": describe(transform), "seed": seed})
    shares = min(copies, -(-workers // len(cases)))  # few scans: workers split the copies
    tasks = [
        (case, stem, range(i, copies, shares)) for case, stem in zip(cases, stems, strict=True) for i in range(shares)
    ]

    def work(task: tuple[Case, str, range]) -> Iterator[None]:
        case, stem, numbers = task
        original = Sample.read(case)
        for number in numbers:
            sample = original.augmented(transform, seed, number)
            group = {} if case.group is None else {"group": case.group}
            details = {"source": case.image.name, **group, "record": sample.record}
            folder.add(f"{stem}_aug{number:03}", sample.scans, details)
            yield

    try:
        run_all(work, tasks, len(cases) * copies, workers, out)
    finally:
        folder.write_indexes()
    return len(cases) * copies
