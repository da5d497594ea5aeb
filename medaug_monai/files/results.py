"""A folder of results: `results.json` for programs, and `report.html` for people."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from .writing import write_whole

_RESULTS, _REPORT = "results.json", "report.html"


def check_unused(folder: Path, others: Sequence[str] = ()) -> None:
    """`others` names the files that the command writes beside the two."""
    if folder.is_file() or any((folder / name).exists() for name in (_RESULTS, _REPORT, *others)):
        raise InputError(f"{folder} holds other results, or is a file; choose another output folder")


def check_replaceable(folder: Path, own_field: str, others: Sequence[str] = ()) -> None:
    """A command replaces only its own earlier results, which it knows by a field that no other command writes."""
    with suppress(OSError, ValueError, AttributeError):
        if own_field in json.loads((folder / _RESULTS).read_bytes()).keys():  # noqa: SIM118 - a list is not ours
            return
    check_unused(folder, others)


def write_results(folder: Path, results: dict[str, Any], report: str) -> None:
    write_whole(folder / _RESULTS, json.dumps(results, indent=1, allow_nan=False).encode())
    write_whole(folder / _REPORT, report.encode())
