"""The cores and the memory that a job may use."""

import heapq
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from ..errors import InputError
from ..files.cases import Case
from ..files.reading import count_values
from .ranks import team

_BYTES_A_VALUE = 20  # an image and its label as read, augmented and encoded; 16-bit CT takes 18
_HEADERS_READ = 8


def available_cores() -> int:
    return max((os.process_cpu_count() or 1) // team().on_this_machine, 1)


def _group_limits() -> list[int]:
    """Slurm and containers cap memory through a control group, which psutil does not see."""
    limits = []
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().splitlines()[-1].partition(":/")[2])
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # no such controller, or "max"
                limits.append(int(("/sys/fs/cgroup" / group / "memory.max").read_text()))
    return limits


def available_memory() -> int:
    return min([psutil.virtual_memory().available, *_group_limits()]) // team().on_this_machine


def scans_at_once(cases: Sequence[Case]) -> int:
    """How many as large as the largest fit in memory."""
    counts = [1]
    for case in heapq.nlargest(_HEADERS_READ, cases, key=lambda case: case.image.bytes_on_disk()):
        with suppress(InputError):  # it is named when its turn comes
            counts.append(count_values(case.image))
    return max(available_memory() // (_BYTES_A_VALUE * max(counts)), 1)
