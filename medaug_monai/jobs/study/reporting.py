"""`medaug study report`."""

import json
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.cases import Location
from ...files.output import write_whole
from ...study.database import Database
from ...study.report import render
from ...study.results import read_answers, summarise
from ...study.spreadsheet import as_csv

_FILES = ("results.json", "report.html", "answers.csv", "readers.csv")


def _check_folder(out: Path) -> None:
    """Only an earlier report of a study is replaced."""
    taken = [name for name in _FILES if (out / name).exists()]
    if out.is_file() or (taken and not (taken[0] == _FILES[0] and b'"left_out"' in (out / taken[0]).read_bytes())):
        raise InputError(f"{out} holds other results, or is a file; choose another output folder")


def report_study(study: Location, out: Location, exclude: Collection[int] = ()) -> dict[str, Any]:
    """Reports the answers so far, even while the study is served. Returns what it writes to `results.json`.

    Args:
        exclude: The numbers of readers to leave out of the figures.
    """
    folder = Path(out).expanduser()
    _check_folder(folder)
    with closing(Database(study)) as database:
        with database.transaction() as sql:
            readers, answers = read_answers(sql, exclude)
        results = summarise(readers, answers)
        report = render(database, results, readers, answers)
    contents = [json.dumps(results, indent=1, allow_nan=False).encode(), report.encode()]
    contents += [as_csv(answers, typed=("name", "note")), as_csv(readers, typed=("name", "comment"))]
    for name, content in zip(_FILES, contents, strict=True):
        write_whole(folder / name, content)
    return results
