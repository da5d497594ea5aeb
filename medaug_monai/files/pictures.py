"""PNG, JPEG, TIFF, GIF, BMP and WebP through Pillow."""

import io
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError
from scipy.spatial import KDTree

from ..errors import InputError
from .itk import count_itk, read_itk
from .jpeg_masks import two_level
from .scan import Scan

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "GIF": {"optimize": False},  # optimising renumbers the palette
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "WEBP": {"lossless": True, "exact": True},
}
_WHITE = {"1": 1, "I;16": 65535, "I;16B": 65535} | dict.fromkeys(["L", "LA", "RGB", "RGBA"], 255)


@dataclass(frozen=True)
class PictureEncoder:
    suffix: str
    mode: str
    is_label: bool
    options: dict[str, Any] = field(default_factory=dict)
    palette: list[int] | None = None
    # A palette image is augmented as colours: each entry's colour, and the indices that it came with.
    colours: np.ndarray | None = None
    indices: np.ndarray | None = None
    black: int = 0  # a palette label's black entry, which trades places with 0 while it is augmented

    def _to_indices(self, pixels: np.ndarray, colours: np.ndarray, indices: np.ndarray) -> np.ndarray:
        if np.array_equal(colours[indices], pixels):
            return indices
        # Of entries with one colour, the most used stands for them all.
        by_use = np.argsort(-np.bincount(indices.ravel(), minlength=len(colours)), kind="stable")
        distinct, first = np.unique(colours[by_use], axis=0, return_index=True)
        return by_use[first][KDTree(distinct).query(pixels)[1]].astype(np.uint8)

    def encode(self, scan: Scan) -> bytes:
        pixels = (scan.array if scan.alpha is None else np.concatenate([scan.array, scan.alpha])).T
        if self.colours is not None and self.indices is not None:
            pixels = self._to_indices(pixels, self.colours, self.indices)
        elif pixels.shape[2] == 1:
            pixels = _with_black_first(pixels[..., 0], self.black)
        if self.mode == "1" and not (self.is_label and pixels.max() > 1):  # a label_fill may need more than a bit
            pixels = pixels > (0 if self.is_label else 127)
        image = Image.fromarray(np.ascontiguousarray(pixels))
        if self.palette:
            image.putpalette(self.palette + [0] * (3 * int(pixels.max()) + 3 - len(self.palette)))
        format_name, stream = Image.registered_extensions()[self.suffix], io.BytesIO()
        image.save(stream, format_name, **_SAVE_OPTIONS.get(format_name, {}), **self.options)
        return stream.getvalue()


def _with_black_first(indices: np.ndarray, black: int) -> np.ndarray:
    """Editors often give white the first palette entry. Padding with it would then label the padding."""
    if not black:
        return indices
    table = np.arange(256, dtype=np.uint8)
    table[[0, black]] = black, 0
    return table[indices]


def _beyond_pillow(image: Image.Image) -> bool:
    """Pillow silently cuts 16-bit colour to 8 bits, widens signed TIFFs, and shows one page of a stack."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        bits = max(image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, (1,)))
        return image.n_frames > 1 or (bits > 8 and image.mode != "F" and not image.mode.startswith("I;16"))
    tiles: Any = getattr(image, "tile", ())
    return image.format == "PNG" and len(image.getbands()) > 1 and ";16" in str(tiles[0].args)


def count_picture(path: Path) -> int:
    try:
        with Image.open(path) as stored:
            return stored.width * stored.height * len(stored.getbands()) * getattr(stored, "n_frames", 1)
    except UnidentifiedImageError:
        return count_itk(path)


def read_picture(path: Path, suffix: str, is_label: bool) -> Scan:
    try:
        opened = Image.open(path)
    except UnidentifiedImageError:
        if suffix not in (".tif", ".tiff"):
            raise
        return read_itk(path, suffix, is_picture=True)  # Pillow has no mode for colour in floats
    with opened as stored:
        if _beyond_pillow(stored):
            return read_itk(path, suffix, is_picture=True)
        if getattr(stored, "n_frames", 1) > 1 and stored.format != "MPO":  # a phone's JPEG may carry a preview
            raise InputError("it is an animation; save its frames as separate pictures")
        orientation = stored.getexif().get(ExifTags.Base.Orientation, 1)
        image = ImageOps.exif_transpose(stored)
    if image.mode in ("CMYK", "YCbCr", "LAB", "PA"):
        image = image.convert("RGBA" if image.mode == "PA" else "RGB")

    options: dict[str, Any] = {name: image.info[name] for name in ("dpi", "transparency") if name in image.info}
    is_jpeg_mask = is_label and opened.format in ("JPEG", "MPO")
    suffix = ".png" if is_label and suffix in (".jpg", ".jpeg") else suffix  # JPEG would invent label values
    encoder = PictureEncoder(suffix, image.mode, is_label, options, image.getpalette())
    pixels = np.asarray(image)
    has_alpha, white = image.mode in ("RGBA", "LA"), _WHITE.get(image.mode) if is_label else None
    if image.mode == "1":
        pixels = np.where(pixels, 1 if is_label else 255, 0).astype(np.uint8)
    elif image.mode == "P" and not is_label:
        has_alpha = image.has_transparency_data
        colours = _palette_colours(image, has_alpha)
        encoder, pixels = replace(encoder, colours=colours, indices=pixels), colours[pixels]
    elif image.mode == "P":
        used = np.flatnonzero(np.bincount(pixels.ravel()))
        shown = _palette_colours(image, with_alpha=False)[used]
        blacks, whites = used[~shown.any(axis=1)], used[(shown == 255).all(axis=1)]
        encoder = replace(encoder, black=int(blacks[0]) if len(blacks) else 0)
        pixels = _with_black_first(pixels, encoder.black)
        white = int(_with_black_first(whites, encoder.black)[0]) if len(whites) else None
    array = np.ascontiguousarray(np.atleast_3d(pixels).T, pixels.dtype.newbyteorder("="))
    array = two_level(array) if is_jpeg_mask else array
    if has_alpha and not is_label:
        return Scan(array[:-1], None, encoder, array[-1:], orientation)
    return Scan(array, None, encoder, None, orientation, white)


def _palette_colours(image: Image.Image, with_alpha: bool) -> np.ndarray:
    """One row for each entry, with a single colour channel if all are grey."""
    entries = max(len(image.getpalette() or ()) // 3, int(np.asarray(image).max()) + 1)
    swatch = image.resize((entries, 1))
    swatch.frombytes(bytes(range(entries)))
    colours = np.asarray(swatch.convert("RGBA" if with_alpha else "RGB"))[0]
    return colours[:, 2:] if (colours[:, :3] == colours[:, :1]).all() else colours


def turned_upright(scan: Scan, orientation: int) -> Scan:
    """Applies another picture's EXIF orientation, of those that swap width and height."""
    flips = {5: (), 6: (1,), 7: (1, 2), 8: (2,)}[orientation]
    return replace(scan, array=np.flip(scan.array.swapaxes(1, 2), flips).copy())
