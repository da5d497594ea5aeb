"""`medaug preview`."""

import io
import json
import textwrap
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from ..augmenting.drawing import Window, draw_planes
from ..augmenting.samples import Sample, transform_for
from ..errors import InputError
from ..files.cases import Location, find_cases
from ..files.output import write_whole

_SIDE, _GAP, _LINE, _COLUMNS = 288, 8, 15, 44
_BACKGROUND, _INK = (32, 32, 36), (230, 230, 230)
_MARK = "medaug preview"  # in the file's comment, so that a later preview may replace it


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


def _sheet(rows: list[list[Image.Image]]) -> Image.Image:
    heights = [max(cell.height for cell in row) + _GAP for row in rows]
    sheet = Image.new("RGB", (len(rows[0]) * (_SIDE + _GAP) + _GAP, sum(heights) + _GAP), _BACKGROUND)
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.paste(cell, (_GAP + column * (_SIDE + _GAP), _GAP + sum(heights[:number])))
    return sheet


def _is_preview(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.info.get("comment") in (_MARK, _MARK.encode())
    except OSError:
        return False


def preview(
    images: Location,
    out: Location,
    recipe: Any,
    labels: Location | None = None,
    copies: int = 4,
    scans: int = 3,
    seed: int = 0,
) -> Path:
    """Draws a contact sheet: a row for each of the first `scans`, with the copies that `augment` would write."""
    path = Path(out).expanduser()
    format_name = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())
    if format_name is None:
        raise InputError(f"--out: {path} must end in .png or .jpg")
    if path.exists() and not _is_preview(path):
        raise InputError(f"--out: {path} already exists and is not a preview, so it was left as it is")
    if not (1 <= copies <= 32 and 1 <= scans <= 32):
        raise InputError(f"copies and scans must be from 1 to 32, not {copies} and {scans}")
    cases = find_cases(images, labels)
    transform, rows = transform_for(recipe, cases), []
    for case in cases[:scans]:
        original = Sample.read(case)
        window = Window.for_array(original.scans["image"].array)
        augmented = (original.augmented(transform, seed, number) for number in range(copies))
        rows.append([_cell(original, window), *(_cell(sample, window) for sample in augmented)])
    text, stream = PngImagePlugin.PngInfo(), io.BytesIO()
    text.add_text("comment", _MARK)
    _sheet(rows).save(stream, format_name, pnginfo=text, comment=_MARK, quality=90)
    write_whole(path, stream.getvalue())
    return path
