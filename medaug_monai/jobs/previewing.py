"""`medaug preview`."""

import io
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from ..augmenting.samples import Sample, has_labels_on_white, transform_for
from ..augmenting.sheets import contact_sheet, sheet_row
from ..errors import InputError
from ..files.cases import Location, find_cases
from ..files.writing import write_whole

_MARK = "medaug preview"  # in the file's comment, so that a later preview may replace it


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
    on_white = has_labels_on_white(cases, transform)
    for case in cases[:scans]:
        original = Sample.read(case, on_white)
        rows.append(sheet_row(original, (original.augmented(transform, seed, number) for number in range(copies))))
    text, stream = PngImagePlugin.PngInfo(), io.BytesIO()
    text.add_text("comment", _MARK)
    contact_sheet(rows).save(stream, format_name, pnginfo=text, comment=_MARK, quality=90)
    write_whole(path, stream.getvalue())
    return path
