"""A contact sheet: each scan beside its copies, with what was drawn for them."""

import json
import textwrap
from collections.abc import Iterable
from itertools import chain
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from .drawing import Window, draw_planes
from .samples import Sample

_SIDE, _GAP, _LINE, _COLUMNS = 288, 8, 15, 44
_BACKGROUND, _INK = (32, 32, 36), (230, 230, 230)


def _short(value: Any) -> str:
    if isinstance(value, list):
        return "/".join(map(_short, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _caption(sample: Sample) -> list[str]:
    if not sample.record:
        return textwrap.wrap(f"original: {sample.case.image.name}", _COLUMNS)
    lines = []
    for step in json.loads(sample.record)["steps"]:
        drawn = ", ".join(f"{name} {_short(value)}" for name, value in step["drawn"].items() if name != "seed")
        lines += textwrap.wrap(f"{step['name']}: {drawn}", _COLUMNS, subsequent_indent="    ")
    return lines or ["no step fired"]


def _cell(sample: Sample, window: Window) -> Image.Image:
    tiles, lines = draw_planes(sample.scans["image"], sample.scans.get("label"), window, _SIDE), _caption(sample)
    cell = Image.new("RGB", (_SIDE, sum(tile.height + 2 for tile in tiles) + _LINE * len(lines) + 2), _BACKGROUND)
    top, font = 0, ImageFont.load_default(12)
    for tile in tiles:
        cell.paste(tile, ((_SIDE - tile.width) // 2, top))
        top += tile.height + 2
    for number, line in enumerate(lines):
        ImageDraw.Draw(cell).text((2, top + _LINE * number), line, _INK, font)
    return cell


def sheet_row(original: Sample, copies: Iterable[Sample]) -> list[Image.Image]:
    window = Window.for_array(original.scans["image"].array)
    return [_cell(sample, window) for sample in chain([original], copies)]


def contact_sheet(rows: list[list[Image.Image]]) -> Image.Image:
    heights = [max(cell.height for cell in row) + _GAP for row in rows]
    sheet = Image.new("RGB", (len(rows[0]) * (_SIDE + _GAP) + _GAP, sum(heights) + _GAP), _BACKGROUND)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.paste(cell, (_GAP + column * (_SIDE + _GAP), _GAP + sum(heights[:number])))
    return sheet
