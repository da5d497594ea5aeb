"""The steps of JPEG that lose information, in libjpeg's integer arithmetic, so that every pixel agrees with it.

Huffman coding loses nothing, and is most of the time that the library itself would take.
"""

import io
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from medaug_monai import kernel

from ..intrinsics import inlined
from .jpeg_blocks import quantise_blocks

f32, i32 = np.float32, np.int32
# Weights and offsets, with libjpeg's 16 bits after the point. float32 holds their sums exactly.
_Y, _CB, _CR = (19595, 38470, 7471, 32768), (-11059, -21709, 32768, 32767), (32768, -27439, -5329, 32767)
_RED, _GREEN, _BLUE = (0, 91881), (-22554, -46802), (116130, 0)
_UNIT = f32(1 / 65536)


def round_trip(levels: np.ndarray, quality: int) -> np.ndarray:
    """For contiguous uint8 shaped (channels, pictures, rows, columns). Three channels are RGB."""
    (channels, count, height, width), (luma_steps, chroma_steps) = levels.shape, _steps(quality)
    if channels != 3:
        padded = _whole_blocks(channels * count, height, width)
        padded[:, :height, :width] = levels.reshape(-1, height, width)
        quantise_blocks(padded, height, width, luma_steps)
        return np.ascontiguousarray(padded[:, :height, :width]).reshape(levels.shape)
    luma, chroma = _whole_blocks(count, height, width), _whole_blocks(2 * count, -(-height // 2), -(-width // 2))
    _to_luma_and_chroma(levels, luma, chroma)
    quantise_blocks(luma, height, width, luma_steps)
    quantise_blocks(chroma, -(-height // 2), chroma.shape[2], chroma_steps)
    result = np.empty_like(levels)
    _to_rgb(luma, chroma, result)
    return result


def _whole_blocks(count: int, height: int, width: int) -> np.ndarray:
    return np.empty((count, height + -height % 8, width + -width % 8), np.uint8)


@cache
def _steps(quality: int) -> np.ndarray:
    """The quantisation tables of luma and chroma, read from a file that libjpeg writes."""
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "JPEG", quality=quality)
    with Image.open(file, formats=["JPEG"]) as picture:
        return np.array(list(picture.quantization.values()), i32)  # type: ignore[attr-defined]


@inlined
def _from_rgb(r: Any, g: Any, b: Any, terms: Any, middle: int) -> Any:
    red, green, blue = f32(terms[0]) * _UNIT, f32(terms[1]) * _UNIT, f32(terms[2]) * _UNIT
    return i32(f32(terms[3]) * _UNIT + f32(middle) + red * r + green * g + blue * b)


@kernel
def _to_luma_and_chroma(rgb: np.ndarray, luma: np.ndarray, chroma: np.ndarray) -> None:
    """Chroma is the mean of 2 x 2 pixels, rounded down and up in turn. Each picture has its blue, then its red."""
    _, count, height, width = rgb.shape
    rows = np.empty((2, 2, 2 * chroma.shape[2]), np.uint8)  # blue and red, for an even row and an odd one
    pairs, roundings = rows.view(np.uint16), (1 + np.arange(chroma.shape[2]) % 2).astype(np.uint16)
    for picture in range(count):
        for y in range(height + height % 2):
            row = min(y, height - 1)
            red, green, blue = rgb[0, picture, row], rgb[1, picture, row], rgb[2, picture, row]
            grey, blues, reds = luma[picture, row], rows[0, y % 2], rows[1, y % 2]
            for x in range(width):
                r, g, b = f32(red[x]), f32(green[x]), f32(blue[x])
                grey[x] = _from_rgb(r, g, b, _Y, 0)
                blues[x], reds[x] = _from_rgb(r, g, b, _CB, 128), _from_rgb(r, g, b, _CR, 128)
            for x in range(width, blues.size):
                blues[x], reds[x] = blues[width - 1], reds[width - 1]
            for colour in range(2 * (y % 2)):
                upper, lower, target = pairs[colour, 0], pairs[colour, 1], chroma[2 * picture + colour, y // 2]
                for x in range(target.size):
                    total = (upper[x] & 255) + (upper[x] >> 8) + (lower[x] & 255) + (lower[x] >> 8)
                    target[x] = np.uint16(total + roundings[x]) >> 2


@inlined
def _enlarge_row(plane: np.ndarray, y: int, height: int, width: int, blend: np.ndarray, row: np.ndarray) -> None:
    """Row `y` of the chroma at full size, by linear interpolation. libjpeg repeats chroma under 3 pixels wide."""
    half, near = (width + 1) // 2, plane[y // 2]
    far = plane[min(max(y // 2 + 2 * (y % 2) - 1, 0), (height - 1) // 2)]
    if half < 3:
        for x in range(width):
            row[x] = near[x // 2]
        return
    for x in range(half):
        blend[x + 1] = 3 * near[x] + far[x]
    blend[0], blend[half + 1] = blend[1], blend[half]
    for x in range(half):
        row[2 * x] = np.int16(3 * blend[x + 1] + blend[x] + 8) >> 4
        row[2 * x + 1] = np.int16(3 * blend[x + 1] + blend[x + 2] + 7) >> 4


@inlined
def _from_chroma(level: Any, b: Any, r: Any, weights: Any) -> Any:
    change = np.floor(f32(0.5) + f32(weights[0]) * _UNIT * b + f32(weights[1]) * _UNIT * r)
    return min(max(i32(level + change), i32(0)), i32(255))


@kernel
def _to_rgb(luma: np.ndarray, chroma: np.ndarray, rgb: np.ndarray) -> None:
    _, count, height, width = rgb.shape
    blend, blues, reds = np.empty(width + 3, np.int16), np.empty(width + 1, np.uint8), np.empty(width + 1, np.uint8)
    for picture in range(count):
        for y in range(height):
            _enlarge_row(chroma[2 * picture], y, height, width, blend, blues)
            _enlarge_row(chroma[2 * picture + 1], y, height, width, blend, reds)
            grey, red, green, blue = luma[picture, y], rgb[0, picture, y], rgb[1, picture, y], rgb[2, picture, y]
            for x in range(width):
                level, b, r = f32(grey[x]), f32(blues[x]) - f32(128), f32(reds[x]) - f32(128)
                red[x], blue[x] = _from_chroma(level, b, r, _RED), _from_chroma(level, b, r, _BLUE)
                green[x] = _from_chroma(level, b, r, _GREEN)
