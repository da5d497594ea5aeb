"""The steps of JPEG that lose information, in libjpeg's integer arithmetic, so that every pixel agrees with it.

Huffman coding loses nothing, and is most of the time that the library itself would take.
"""

import io
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from medaug_monai import kernel

from ..scalars import inlined
from .block_dct import quantise_blocks

i32 = np.int32
_HALF, _NEUTRAL = 1 << 15, (128 << 16) + (1 << 15) - 1  # colours have 16 bits after the point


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


@kernel
def _to_luma_and_chroma(rgb: np.ndarray, luma: np.ndarray, chroma: np.ndarray) -> None:
    """Chroma is the mean of 2 x 2 pixels, rounded down and up in turn. Each picture has its blue, then its red."""
    _, count, height, width = rgb.shape
    sums = np.empty((2, 2 * chroma.shape[2]), np.uint16)
    blues, reds, pairs = sums[0], sums[1], sums.view(np.uint32)
    for picture in range(count):
        for y in range(height + height % 2):
            row = min(y, height - 1)
            red, green, blue = rgb[0, picture, row], rgb[1, picture, row], rgb[2, picture, row]
            grey, kept = luma[picture, row], y % 2
            for x in range(width):
                r, g, b = red[x], green[x], blue[x]
                grey[x] = i32(19595 * r + 38470 * g + 7471 * b + _HALF) >> 16
                blues[x] = kept * blues[x] + (i32(32768 * b - 11059 * r - 21709 * g + _NEUTRAL) >> 16)
                reds[x] = kept * reds[x] + (i32(32768 * r - 27439 * g - 5329 * b + _NEUTRAL) >> 16)
            for colour in range(2 * kept):
                for x in range(width, sums.shape[1]):
                    sums[colour, x] = sums[colour, width - 1]
                source, target = pairs[colour], chroma[2 * picture + colour, y // 2]
                for x in range(target.size):
                    target[x] = i32((source[x] & 0xFFFF) + (source[x] >> 16) + 1 + (x & 1)) >> 2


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
def _shifted(level: Any, change: Any) -> Any:
    return min(max(i32(level + (i32(change + _HALF) >> 16)), i32(0)), i32(255))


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
                level, b, r = grey[x], i32(blues[x]) - 128, i32(reds[x]) - 128
                red[x], blue[x] = _shifted(level, 91881 * r), _shifted(level, 116130 * b)
                green[x] = _shifted(level, -22554 * b - 46802 * r)
