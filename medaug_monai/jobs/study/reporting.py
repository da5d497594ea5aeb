"""`medaug study report`."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any

from ...files.cases import Location
from ...files.results import check_replaceable, write_results
from ...files.writing import write_whole
from ...study.database import Database
from ...study.report import render
from ...study.results import read_answers, summarise
from ...study.spreadsheet import as_csv

_TYPED_COLUMNS = {"answers.csv": ("name", "note"), "readers.csv": ("name", "comment")}


def report_study(study: Location, out: Location, exclude: Collection[int] = ()) -> dict[str, Any]:
    """Reports the answers so far, even while the study is served. Returns what it writes to `results.json`.

    Args:
        exclude: The numbers of readers to leave out of the figures.
    """
    folder = Path(out).expanduser()
    check_replaceable(folder, "left_out", list(_TYPED_COLUMNS))
    with closing(Database(study)) as database:
        with database.transaction() as sql:
            readers, answers = read_answers(sql, exclude)
        results = summarise(readers, answers)
        report = render(database, results, readers, answers)
    write_results(folder, results, report)
    for (name, typed), rows in zip(_TYPED_COLUMNS.items(), (answers, readers), strict=True):
        write_whole(folder / name, as_csv(rows, typed))
    return results
