"""Decathlon JSON and CSV lists of cases."""

import csv
import io
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from ..errors import InputError

SUFFIXES = (".json", ".csv", ".tsv", ".xlsx", ".xls", ".ods")
SECTIONS = ("training", "validation", "test")
_SECTIONS = {name: name for name in SECTIONS} | {
    "train": "training",
    "val": "validation",
    "valid": "validation",
    "testing": "test",
}
_SECTION_COLUMNS = ("section", "split")
_LABEL_COLUMNS = ("labels", "mask", "masks", "seg", "segmentation", "gt")
_TITLE_ROWS = 10  # at most


def _text(path: Path) -> str:
    if path.suffix.lower() in SUFFIXES[3:]:
        raise InputError("it is a workbook; save it as CSV")
    content = from_bytes(path.read_bytes(), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if content is None:
        raise InputError("it is not text; save it as UTF-8")
    return str(content)


def read_table(path: Path) -> list[dict[str, str]]:
    """A CSV file's rows that are not empty, by column names in lower case."""
    try:
        text = _text(path)
        readings = (csv.reader(io.StringIO(text, ""), delimiter=mark, skipinitialspace=True) for mark in ",;\t")
        rows = max(map(list, readings), key=lambda rows: sum(len(row) > 1 for row in rows))
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read the table {path}: {error}") from error
    rows = [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    # A title, or Excel's line `sep=;`, has one cell.
    first = list(enumerate(rows[:_TITLE_ROWS]))
    starts = [number for number, row in first if "image" in map(str.lower, row)]
    starts += [number for number, row in first if sum(map(bool, row)) > 1]
    header, *rows = rows[starts[0] if starts else 0 :] or [[]]
    columns = [name.lower() for name in header]
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}")
    if long := [row for row in rows if any(row[len(columns) :])]:
        raise InputError(f"{path}: the row {long[0]} has more cells than the header {header}")
    return [
        {name: cell for name, cell in zip(columns, row + [""] * len(columns), strict=False) if name} for row in rows
    ]


def _csv_sections(path: Path) -> dict[str, list[Any]]:
    sections: dict[str, list[Any]] = {}
    entries = read_table(path)
    unnamed = [name for row in entries[:1] for name in row if all(one[name].lower() in _SECTIONS for one in entries)]
    for entry in entries:
        section = next((entry[column] for column in (*_SECTION_COLUMNS, *unnamed) if column in entry), "training")
        if section.lower() not in _SECTIONS:
            raise InputError(f"{path}: the section {section!r} of {entry.get('image')} is not one of {SECTIONS}")
        sections.setdefault(_SECTIONS[section.lower()], []).append(entry)
    return sections


def _json_sections(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(_text(path))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read the datalist {path}: {error}") from error
    if not isinstance(content, dict):
        return {"training": content}
    if "channel_names" in content and "training" not in content:
        raise InputError(f"{path} is nnU-Net's description, which lists no files; give its folder instead")
    return {_SECTIONS.get(str(name).lower(), str(name)): entries for name, entries in content.items()} | content


@lru_cache(maxsize=1)
def _sections(path: Path, content: bytes) -> dict[str, Any]:
    """A command asks for one section after another. The content is only the cache's key, so that an edit shows."""
    return _json_sections(path) if path.suffix.lower() == ".json" else _csv_sections(path)


def read_datalist(path: Path, section: str, required: bool = True) -> list[dict[str, Any]]:
    """One section's entries, each with an `image`. Their paths are as written, relative to the list."""
    entries = _sections(path, path.read_bytes() if path.is_file() else b"").get(section)
    if not (entries or required):
        return []
    if not entries or not isinstance(entries, list):
        raise InputError(f"the datalist {path} has no {section} entries")
    entries = [entry if isinstance(entry, dict) else {"image": entry} for entry in entries]
    entries = [{name.strip().lower(): value for name, value in entry.items()} for entry in entries]
    for number, entry in enumerate(entries, 1):
        if "label" not in entry and (others := [name for name in _LABEL_COLUMNS if name in entry]):
            if len(others) > 1:
                raise InputError(f"{path}: the label could be any of {others}; name the right one 'label'")
            entry["label"] = entry[others[0]]
        if not entry.get("image"):
            raise InputError(f"{path}: {section} entry {number} has no 'image', only {list(entry)}")
        for column in ("image", "label", "fov"):
            value = entry.get(column)
            is_channels = (
                column == "image" and isinstance(value, list) and all(isinstance(one, str) and one for one in value)
            )
            if not (is_channels or isinstance(value, str | None)):
                raise InputError(f"{path}: the {column} of {section} entry {number} is not one path: {entry[column]}")
    return entries
