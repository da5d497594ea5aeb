"""Rounds the cosine transform of each 8 x 8 block, as JPEG does.

The transforms are Loeffler, Ligtenberg and Moschytz's, with constants of 13 bits after the point, as in libjpeg.
Blocks lie side by side in the scratch arrays, so that a vector holds the same pixel of several. Each value that
is used twice is cast to int32, or Numba would widen it to 64 bits and halve the vectors.
"""

from typing import Any

import numpy as np

from medaug_monai import kernel

from ..intrinsics import inlined

f32, i32, u64 = np.float32, np.int32, np.uint64
_BLOCKS = 40  # at a time; not a power of two, which would make the scratch rows share cache sets
_ROW = 8 * _BLOCKS
_BITS, _SPARE_BITS = 13, 2  # the second are kept between the rows and the columns


@inlined
def _butterfly(a: Any, b: Any) -> tuple[Any, Any]:
    return i32(a + b), i32(a - b)


@inlined
def _turned(a: Any, b: Any) -> tuple[Any, Any]:
    """The rotation in the even half."""
    both = i32(4433 * (a + b))
    return i32(both + 6270 * a), i32(both - 15137 * b)


@inlined
def _odd_half(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    """Its matrix is symmetric, so it serves both directions."""
    ac, bd, ad, bc = i32(a + c), i32(b + d), i32(-7373 * (a + d)), i32(-20995 * (b + c))
    whole = i32(9633 * (ac + bd))
    ac, bd = i32(whole - 3196 * ac), i32(whole - 16069 * bd)
    return i32(12299 * a + ad + ac), i32(25172 * b + bc + bd), i32(16819 * c + bc + ac), i32(2446 * d + ad + bd)


@inlined
def _eight(cells: np.ndarray, at: int, n: int) -> Any:
    first = cells[at], cells[at + n], cells[at + 2 * n], cells[at + 3 * n]
    return first, (cells[at + 4 * n], cells[at + 5 * n], cells[at + 6 * n], cells[at + 7 * n])


@inlined
def _put_eight(cells: np.ndarray, at: int, n: int, bits: int, values: Any) -> None:
    """Rounds off `bits`."""
    for k in range(8):
        cells[at + k * n] = i32(values[k] + (1 << (bits - 1))) >> bits


@inlined
def _forward(source: np.ndarray, target: np.ndarray, bits: int) -> None:
    """Transforms each block's rows into columns."""
    for line in range(8):
        row, column = source[line * _ROW :], target[line * _BLOCKS :]
        for block in range(_BLOCKS):
            (a, b, c, d), (e, f, g, h) = _eight(row, block, _BLOCKS)
            (a, h), (b, g), (c, f), (d, e) = _butterfly(a, h), _butterfly(b, g), _butterfly(c, f), _butterfly(d, e)
            (a, d), (b, c) = _butterfly(a, d), _butterfly(b, c)
            (zero, four), (two, six) = _butterfly(i32(a << _BITS), i32(b << _BITS)), _turned(d, c)
            one, three, five, seven = _odd_half(h, g, f, e)
            _put_eight(column, block, _ROW, bits, (zero, one, two, three, four, five, six, seven))


@inlined
def _backward(source: np.ndarray, target: np.ndarray, bits: int) -> None:
    """Transforms each block's columns back into rows."""
    for line in range(8):
        column, row = source[line * _BLOCKS :], target[line * _ROW :]
        for block in range(_BLOCKS):
            (zero, one, two, three), (four, five, six, seven) = _eight(column, block, _ROW)
            h, g, f, e = _odd_half(one, three, five, seven)
            (a, b), (d, c) = _butterfly(i32(zero << _BITS), i32(four << _BITS)), _turned(two, six)
            (a, d), (b, c) = _butterfly(a, d), _butterfly(b, c)
            (a, h), (b, g), (c, f), (d, e) = _butterfly(a, h), _butterfly(b, g), _butterfly(c, f), _butterfly(d, e)
            _put_eight(row, block, _BLOCKS, bits, (a, b, c, d, e, f, g, h))


@kernel
def _round_trip(cells: np.ndarray, halfway: np.ndarray, steps: np.ndarray) -> None:
    _forward(cells, halfway, _BITS - _SPARE_BITS)
    _forward(halfway, cells, _BITS + _SPARE_BITS)
    for cell in range(64):
        # The spectrum is 8 times too large, and a half rounds away from 0.
        spectrum, step, scale = cells[cell * _BLOCKS :], steps[cell], f32((1 + 2**-20) / (8 * steps[cell]))
        for block in range(_BLOCKS):
            spectrum[block] = step * i32(np.rint(f32(spectrum[block]) * scale))
    _backward(cells, halfway, _BITS - _SPARE_BITS)
    _backward(halfway, cells, _BITS + _SPARE_BITS + 3)


@kernel
def _unpack(halves: np.ndarray, cells: np.ndarray) -> None:
    """From words that hold four pixels, half a block's row, to cells centred on 0."""
    for y in range(8):
        row = cells[y * _ROW :]
        for block in range(_BLOCKS):
            for x in range(8):
                row[x * _BLOCKS + block] = (halves[y, 2 * block + x // 4] >> 8 * (x % 4) & 255) - 128


@kernel
def _pack(cells: np.ndarray, halves: np.ndarray) -> None:
    for y in range(8):
        row = cells[y * _ROW :]
        for block in range(_BLOCKS):
            for half in range(2):
                word: Any = 0
                for x in range(4):
                    word |= min(max(i32(row[(4 * half + x) * _BLOCKS + block] + 128), i32(0)), i32(255)) << 8 * x
                halves[y, 2 * block + half] = word


@kernel
def quantise_blocks(pictures: np.ndarray, height: int, width: int, steps: np.ndarray) -> None:
    """In place, on uint8 pictures of whole blocks. The edges at `height` and `width` first repeat outwards."""
    for picture in pictures:
        for y in range(len(picture)):
            for x in range(width if y < height else 0, picture.shape[1]):
                picture[y, x] = picture[min(y, height - 1), min(x, width - 1)]
    across, words = pictures.shape[2] // 8, pictures.ravel().view(u64)  # a word is a row of a block
    rows, cells, halfway = np.zeros((8, _BLOCKS), u64), np.empty(8 * _ROW, i32), np.empty(8 * _ROW, i32)
    halves, corners, corner, left = rows.view(np.uint32), np.empty(_BLOCKS, u64), 0, across
    for start in range(0, words.size // 8, _BLOCKS):
        count = min(_BLOCKS, words.size // 8 - start)
        for block in range(count):
            corners[block] = corner
            corner, left = (corner + 1, left - 1) if left > 1 else (corner + 1 + 7 * across, across)
            for y in range(8):
                rows[y, block] = words[corners[block] + u64(y * across)]
        _unpack(halves, cells)
        _round_trip(cells, halfway, steps)
        _pack(cells, halves)
        for block in range(count):
            for y in range(8):
                words[corners[block] + u64(y * across)] = rows[y, block]
