"""`medaug augment`."""

import os
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from ..errors import InputError
from ..files.cases import Case, Location, find_cases
from ..files.output import OutputFolder, is_output_folder
from ..files.reading import split_suffix
from ..transforms.records import describe
from .samples import Sample, transform_for

_FOLDERS = {"image": "images", "label": "labels", "fov": "fov"}
_FAILURES_SHOWN = 20


def _stems(cases: Sequence[Case]) -> list[str]:
    """Output names in one flat folder. Sources that differ only in their suffix keep it as part of the name."""
    stems = [split_suffix(case.image.name)[0].replace("/", "__") for case in cases]
    counts = Counter(stem.casefold() for stem in stems)
    owners: dict[str, Case] = {}
    for index, case in enumerate(cases):
        if counts[stems[index].casefold()] > 1:
            stems[index] += split_suffix(case.image.name)[1].replace(".", "_")
        if (owner := owners.setdefault(stems[index].casefold(), case)) is not case:
            raise InputError(f"{owner.image} and {case.image} would be written to the same file; rename one")
    return stems


def _is_own_output(case: Case, out: Path) -> bool:
    """The output folder may be the input's own, or its parent."""
    file = case.image.files[0]
    is_copy = re.search(r"_aug\d{3,}$", split_suffix(file)[0]) and file.parent.name in _FOLDERS.values()
    return bool(is_copy) and is_output_folder(out) and file.parent.parent.samefile(out)


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _kernel_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
    workers = _available_cores() if workers is None else workers
    if min(copies, workers) < 1:
        raise InputError(f"copies and workers must be at least 1, not {copies} and {workers}")
    transform, out = transform_for(recipe), Path(out).expanduser()
    cases = [case for case in find_cases(images, labels) if not _is_own_output(case, out)]
    if not cases:
        raise InputError(f"{images} holds only the output of {out}; choose another output folder")
    stems = _stems(cases)
    folder = OutputFolder(out, {"recipe": describe(transform), "seed": seed})
    shares = min(copies, -(-workers // len(cases)))  # few scans: workers split the copies
    tasks = [
        (case, stem, range(i, copies, shares)) for case, stem in zip(cases, stems, strict=True) for i in range(shares)
    ]
    stopping = threading.Event()

    def work(task: tuple[Case, str, range]) -> str | None:
        case, stem, numbers = task
        try:
            original = Sample.read(case)
            for number in takewhile(lambda _: not stopping.is_set(), numbers):
                sample = original.augmented(transform, seed, number)
                files = {
                    role: (f"{_FOLDERS[role]}/{stem}_aug{number:03}{scan.encoder.suffix}", scan.encoder.encode(scan))
                    for role, scan in sample.scans.items()
                }
                group = {} if case.group in (None, "") else {"group": case.group}
                folder.add(files, {"source": case.image.name, **group, "record": sample.record})
                progress.update()
        except InputError as error:
            return str(error)
        return None

    # Threads suffice: the kernels, codecs and deflate all release the GIL, and nothing has to import MONAI again.
    threads = min(workers, len(tasks))
    with tqdm(total=len(cases) * copies, unit="sample") as progress, _kernel_threads(workers // threads):
        pool = ThreadPoolExecutor(threads)
        try:
            failures = list(dict.fromkeys(filter(None, pool.map(work, tasks))))
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
            folder.write_indexes()
    if failures:
        summary = f"{len(failures)} of {len(cases)} scans failed" + (
            f"; the rest are in {out}" * (len(failures) < len(cases))
        )
        raise InputError("\n".join([*failures[:_FAILURES_SHOWN], summary]))
    return len(cases) * copies
