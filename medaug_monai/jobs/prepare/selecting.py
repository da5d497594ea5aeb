"""`medaug prepare select` and `medaug prepare tones`: datalists of chosen images. No file is copied."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from ...errors import InputError
from ...files.cases import Case, Location, find_cases, write_datalist
from ...files.datalists import read_table
from ...files.suffixes import split_suffix
from ...learning.pictures import Original, each, naming
from ...scoring.tone import skin_tone

_log = logging.getLogger(__name__)
_VALUES_SHOWN = 12


def _stem(name: str) -> str:
    return split_suffix(PureWindowsPath(name).name)[0].casefold()


def _comparable(cell: str) -> str:
    """A spreadsheet writes 4 as 4.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", cell).casefold()


def _naming_column(rows: Sequence[dict[str, str]], stems: set[str], table: Location) -> str:
    found = {column: len(stems & {_stem(row[column]) for row in rows}) for column in rows[0]}
    # Where names are numbers, a column that counts the rows matches them too.
    best, *tied = (column for column in found if 2 * found[column] >= max(found.values()))
    if not found[best]:
        raise InputError(f"no column of {table} holds the images' names, such as {min(stems)!r}")
    if any(_stem(row[best]) != _stem(row[column]) for column in tied for row in rows):
        raise InputError(f"the columns {[best, *tied]} of {table} could each hold the images' names; remove the others")
    return best


def select_by_table(
    images: Location, out: Location, table: Location, where: Mapping[str, Sequence[str]], labels: Location | None = None
) -> int:
    """Writes the datalist `out` of the images whose row in a CSV table meets every condition, and returns how many.

    Args:
        where: The values that each column may have, such as `{"dx": ["mel"]}`. Letter case does not matter.
    """
    cases, rows = find_cases(images, labels), read_table(Path(table).expanduser())
    if not rows:
        raise InputError(f"{table} has no rows")
    wanted = {
        column.strip().lower(): {_comparable(str(value).strip()) for value in np.atleast_1d(values)}
        for column, values in where.items()
    }
    if unknown := [column for column in wanted if column not in rows[0]]:
        raise InputError(f"{table} has no column {unknown[0]!r}, only {', '.join(rows[0])}")
    for column, values in wanted.items():
        seen = {_comparable(row[column]) for row in rows}
        if absent := values - seen:
            raise InputError(
                f"no row of {table} has {column}={min(absent)}; values include {sorted(seen)[:_VALUES_SHOWN]}"
            )
    by_stem: dict[str, Case] = {}
    for case in cases:
        if (other := by_stem.setdefault(_stem(case.image.name), case)) is not case:
            raise InputError(f"{other.image} and {case.image} have one name, so a row of {table} could mean either")
    name, verdicts = _naming_column(rows, set(by_stem), table), defaultdict(set)
    for row in rows:
        verdicts[_stem(row[name])].add(all(_comparable(row[column]) in values for column, values in wanted.items()))
    for stem, case in by_stem.items():
        if len(verdicts[stem]) > 1:
            raise InputError(f"{table} has rows for {case.image} that disagree")
    chosen = [case for stem, case in by_stem.items() if True in verdicts[stem]]
    if not chosen:
        raise InputError("no image meets all the conditions")
    if unlisted := [case.image for stem, case in by_stem.items() if not verdicts[stem]]:
        _log.warning(f"{len(unlisted)} images, such as {unlisted[0]}, have no row in {table} and are left out")
    write_datalist(out, chosen, [{}] * len(chosen))
    return len(chosen)


def select_by_tone(
    images: Location,
    out: Location,
    labels: Location | None = None,
    darkest: int | None = None,
    lightest: int | None = None,
) -> list[dict[str, float]]:
    """Writes the datalist `out` with each image's skin `lightness` and `ita`, darkest first, and returns those.

    Args:
        labels: The lesions' masks, outside which the skin is measured.
        darkest: Keeps only so many, by lightness. `lightest` keeps the other end.
    """
    counts = [count for count in (darkest, lightest) if count is not None]
    if len(counts) > 1 or min(counts, default=1) < 1:
        raise InputError("give darkest or lightest, not both, and as a count from 1")

    def measure(original: Original) -> dict[str, float]:
        lesion = original.codes(original.case.label) if original.case.label else None
        with naming(original.case.image):
            return {name: round(value, 2) for name, value in skin_tone(original.image, lesion).items()}

    cases = find_cases(images, labels)
    ranked = sorted(zip(cases, each(measure, cases), strict=True), key=lambda pair: pair[1]["lightness"])
    chosen, tones = zip(*(ranked[-lightest:] if lightest else ranked[:darkest]), strict=True)
    write_datalist(out, chosen, tones)
    return list(tones)
