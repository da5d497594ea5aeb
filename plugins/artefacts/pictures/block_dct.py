"""Rounds the cosine transform of each 8 x 8 block, as JPEG does.

The transforms are Loeffler, Ligtenberg and Moschytz's, with constants of 13 bits after the point, as in libjpeg.
Blocks lie side by side in the scratch arrays, so that a vector holds the same pixel of several.
"""

from typing import Any

import numpy as np

from medaug_monai import kernel

from ..scalars import inlined

f32, i32, u64 = np.float32, np.int32, np.uint64
_BLOCKS = 72  # at a time; not a power of two, which would make the scratch rows share cache sets
_BITS, _SPARE_BITS = 13, 2  # the second are kept between the rows and the columns


@inlined
def _turned(a: Any, b: Any) -> tuple[Any, Any]:
    """The rotation in the even half."""
    both = 4433 * (a + b)
    return both + 6270 * a, both - 15137 * b


@inlined
def _odd_half(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    """Its matrix is symmetric, so it serves both directions."""
    whole = 9633 * (a + b + c + d)
    ad, bc, ac, bd = -7373 * (a + d), -20995 * (b + c), whole - 3196 * (a + c), whole - 16069 * (b + d)
    return 12299 * a + ad + ac, 25172 * b + bc + bd, 16819 * c + bc + ac, 2446 * d + ad + bd


@inlined
def _rounded(value: Any, bits: int) -> Any:
    return i32(i32(value + (1 << (bits - 1))) >> bits)


@inlined
def _forward(cells: np.ndarray, first: int, apart: int, bits: int) -> None:
    """One row or column of every block."""
    for at in range(u64(first), u64(first + _BLOCKS)):
        a, b, c, d, e, f, g, h = _eight(cells, at, apart)
        two, six = _turned(a + h - d - e, b + g - c - f)
        one, three, five, seven = _odd_half(a - h, b - g, c - f, d - e)
        zero, four = (a + h + d + e + (b + g + c + f)) << _BITS, (a + h + d + e - (b + g + c + f)) << _BITS
        _put_eight(cells, at, apart, bits, (zero, one, two, three, four, five, six, seven))


@inlined
def _backward(cells: np.ndarray, first: int, apart: int, bits: int) -> None:
    for at in range(u64(first), u64(first + _BLOCKS)):
        zero, one, two, three, four, five, six, seven = _eight(cells, at, apart)
        (p, q), total, difference = _turned(two, six), (zero + four) << _BITS, (zero - four) << _BITS
        a, b, c, d = total + p, difference + q, difference - q, total - p
        e, f, g, h = _odd_half(one, three, five, seven)
        _put_eight(cells, at, apart, bits, (a + e, b + f, c + g, d + h, d - h, c - g, b - f, a - e))


@inlined
def _eight(cells: np.ndarray, at: Any, apart: int) -> Any:
    n = u64(apart)
    b, c, d, e = at + n, at + n + n, at + n + n + n, at + n + n + n + n
    return cells[at], cells[b], cells[c], cells[d], cells[e], cells[e + n], cells[e + n + n], cells[e + n + n + n]


@inlined
def _put_eight(cells: np.ndarray, at: Any, apart: int, bits: int, values: Any) -> None:
    for k in range(8):
        cells[at + u64(k * apart)] = _rounded(values[k], bits)


@kernel
def _round_trip(cells: np.ndarray, steps: np.ndarray) -> None:
    """The spectrum comes out 8 times too large."""
    for row in range(8):
        _forward(cells, 8 * row * _BLOCKS, _BLOCKS, _BITS - _SPARE_BITS)
    for column in range(8):
        _forward(cells, column * _BLOCKS, 8 * _BLOCKS, _BITS + _SPARE_BITS)
    for cell in range(64):
        step, scale = steps[cell], f32((1 + 2**-20) / (8 * steps[cell]))  # a half rounds away from 0
        for at in range(u64(cell * _BLOCKS), u64((cell + 1) * _BLOCKS)):
            cells[at] = step * i32(np.rint(f32(cells[at]) * scale))
    for column in range(8):
        _backward(cells, column * _BLOCKS, 8 * _BLOCKS, _BITS - _SPARE_BITS)
    for row in range(8):
        _backward(cells, 8 * row * _BLOCKS, _BLOCKS, _BITS + _SPARE_BITS + 3)


@kernel
def quantise_blocks(pictures: np.ndarray, height: int, width: int, steps: np.ndarray) -> None:
    """In place, on uint8 pictures of whole blocks. The edges at `height` and `width` first repeat outwards."""
    for picture in pictures:
        for y in range(len(picture)):
            for x in range(width if y < height else 0, picture.shape[1]):
                picture[y, x] = picture[min(y, height - 1), min(x, width - 1)]
    across, words = pictures.shape[2] // 8, pictures.ravel().view(u64)  # a word is a row of a block
    rows, cells = np.zeros((8, _BLOCKS), u64), np.empty(64 * _BLOCKS, i32)
    pixels, corners = rows.view(np.uint32), np.empty(_BLOCKS, u64)
    for start in range(0, words.size // 8, _BLOCKS):
        count = min(_BLOCKS, words.size // 8 - start)
        for block in range(count):
            corners[block] = start + block + (start + block) // across * 7 * across
        for y in range(8):
            for block in range(count):
                rows[y, block] = words[corners[block] + u64(y * across)]
            for block in range(_BLOCKS):
                for x in range(8):
                    level = pixels[y, 2 * block + x // 4] >> 8 * (x % 4) & 255
                    cells[u64((8 * y + x) * _BLOCKS + block)] = level - 128
        _round_trip(cells, steps)
        for y in range(8):
            for block in range(_BLOCKS):
                for half in range(2):
                    word = 0
                    for x in range(4):
                        level = i32(cells[u64((8 * y + 4 * half + x) * _BLOCKS + block)] + 128)
                        word |= min(max(level, i32(0)), i32(255)) << 8 * x
                    pixels[y, 2 * block + half] = word
            for block in range(count):
                words[corners[block] + u64(y * across)] = rows[y, block]
