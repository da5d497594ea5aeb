"""Decathlon JSON and CSV lists of cases."""

import csv
import json
from pathlib import Path
from typing import Any

from ..errors import InputError

SUFFIXES = (".json", ".csv")
SECTIONS = ("training", "validation", "test")
_SECTIONS = {
    "training": "training",
    "train": "training",
    "validation": "validation",
    "val": "validation",
    "test": "test",
}
_SECTION_COLUMNS = ("section", "split")


def _csv_sections(text: str) -> dict[str, list[Any]]:
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    sections: dict[str, list[Any]] = {}
    for row in csv.DictReader(text.splitlines(keepends=True), delimiter=delimiter, restval=""):
        entry = {column.strip().lower(): cell.strip() for column, cell in row.items() if column}
        if any(entry.values()):
            section = next((entry[column] for column in _SECTION_COLUMNS if column in entry), "training")
            if section.lower() not in _SECTIONS:
                raise ValueError(f"the section {section!r} of {entry.get('image')} is not training, validation or test")
            sections.setdefault(_SECTIONS[section.lower()], []).append(entry)
    return sections


def read_datalist(path: Path, section: str, required: bool = True) -> list[dict[str, Any]]:
    """One section's entries, each with an `image`. Their paths are as written, relative to the list."""
    try:
        content = path.read_bytes()
        sections = json.loads(content) if path.suffix.lower() == ".json" else _csv_sections(content.decode("utf-8-sig"))
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read the datalist {path}: {error}") from error
    entries = (sections if isinstance(sections, dict) else {"training": sections}).get(section)
    if not (entries or required):
        return []
    if not entries or not isinstance(entries, list):
        raise InputError(f"the datalist {path} has no {section} entries")
    entries = [entry if isinstance(entry, dict) else {"image": entry} for entry in entries]
    for number, entry in enumerate(entries, 1):
        if not entry.get("image"):
            raise InputError(f"{path}: {section} entry {number} has no 'image', only {list(entry)}")
        for column in ("image", "label", "fov"):
            if not isinstance(entry.get(column, ""), str | None):
                raise InputError(f"{path}: the {column} of {section} entry {number} is not one path: {entry[column]}")
    return entries
