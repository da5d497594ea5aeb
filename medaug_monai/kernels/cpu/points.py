"""Runs a chain of point-wise operations in one pass over memory: all of them on a block while it is in cache."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..operations import (
    ChannelLinear,
    Clip,
    Curve,
    Function,
    HueSaturation,
    Linear,
    Noise,
    PointOperation,
    Power,
)
from . import curves, noise
from .copying import contiguous, copy_into
from .lanes import Array, Value, Whole, minimum, steps, storable, traced
from .memory import allocate
from .runtime import as_bits, share_out, working_type

_BLOCK_VALUES, _DRAWS, _LANES = 1 << 16, 512, 32
_WORTH_A_TABLE = 1 << 15  # values in an image

# Each takes a source and a target shaped (channels, voxels), which may be one array, and a range of voxels.
Pass = Callable[[np.ndarray, np.ndarray, int, int], object]


def _load(row: Array, at: Value, stop: Value) -> Value:
    return row.load(at, _LANES, stop - at).astype(working_type(row.dtype))


def _store(row: Array, at: Value, stop: Value, values: Value) -> None:
    """Integers are rounded and saturate after every operation, as if each had run alone."""
    row.store(at, storable(values, row.dtype), stop - at)


@traced
def _bend(curve: Any, /, numbers: list[Value], source: Array, target: Array, start: Whole, stop: Whole) -> None:
    for row in steps(0, source.shape[0]):
        for at in steps(start, stop, _LANES):
            _store(target[row], at, stop, curve(_load(source[row], at, stop), *numbers))


@traced
def _bend_each(curve: Any, /, pairs: Array, source: Array, target: Array, start: Whole, stop: Whole) -> None:
    for row in steps(0, source.shape[0]):
        numbers = pairs[0][row], pairs[1][row]
        for at in steps(start, stop, _LANES):
            _store(target[row], at, stop, curve(_load(source[row], at, stop), *numbers))


@traced
def _recolour(numbers: list[Value], source: Array, target: Array, start: Whole, stop: Whole) -> None:
    for at in steps(start, stop, _LANES):
        colours = [_load(source[row], at, stop) for row in range(3)]
        for row, values in enumerate(curves.hue_saturation(*colours, *numbers)):
            _store(target[row], at, stop, values)


@traced
def _add_noise(
    kind: Any, /, keys: Array, numbers: list[Value], source: Array, target: Array, start: Whole, stop: Whole
) -> None:
    for row in steps(0, source.shape[0]):
        for first in steps(start, stop, _DRAWS):
            count = minimum(stop - first, _DRAWS)
            fields = [noise.Field(keys[row] + word, first, count, _DRAWS, _LANES) for word in (0, 2)]
            for at in steps(0, count, _LANES):
                values = kind(_load(source[row], first + at, stop), [field[at] for field in fields], *numbers)
                _store(target[row], first + at, stop, values)


@traced
def _look_up(tables: Array, source: Array, target: Array, start: Whole, stop: Whole) -> None:
    for row in steps(0, source.shape[0]):
        table, levels, results, rest = tables[row], source[row], target[row], stop - (stop - start) % 8
        for first, last, count in ((start, rest, 8), (rest, stop, 1)):
            for at in steps(first, last, count):
                for lane in range(count):
                    results.store(at + lane, table.load(levels.load(at + lane)))


def _call(function: Callable[..., Any], source: np.ndarray, target: np.ndarray, start: int, stop: int) -> None:
    block = target[:, start:stop]
    if target.dtype.kind == "f":
        if source is not target:
            block[...] = source[:, start:stop]
        np.copyto(block, function(block))
    else:
        values = source[:, start:stop].astype(working_type(source.dtype))
        np.copyto(values, function(values))
        _bend(curves.linear)((1, 0), values, block, 0, stop - start)


def _bind(operation: PointOperation, channels: int) -> Pass:
    match operation:
        case Linear():
            return partial(_bend(curves.linear), (operation.scale, operation.offset))
        case Power():
            return partial(_bend(curves.power), (operation.exponent, operation.low, operation.span))
        case Noise():
            numbers = operation.strength, operation.low, operation.span
            return partial(_add_noise(getattr(noise, operation.kind)), operation.hash_keys(channels), numbers)
        case Clip(low, high, whole):
            return partial(_bend(curves.clip_whole if whole else curves.clip), (low, high))
        case ChannelLinear(scales, offsets, keep_zeros) if len(scales) == len(offsets) == channels:
            curve = curves.linear_but_zeros if keep_zeros else curves.linear
            return partial(_bend_each(curve), np.array([scales, offsets], float))
        case HueSaturation(degrees, factor, low) if channels == 3:
            return partial(_recolour(), (degrees / 60, factor, low))
        case Function(function):
            return partial(_call, function)
    raise TypeError(f"{operation!r} is not a point-wise operation for {channels} channels")


def adjust_few(rows: np.ndarray, operations: Sequence[PointOperation]) -> None:
    """`pointwise` in place, without its set-up, for a few values shaped (channels, voxels)."""
    for operation in operations:
        _bind(operation, len(rows))(rows, rows, 0, rows.shape[1])


def _tabulated(array: np.ndarray, operations: Sequence[PointOperation]) -> Pass | None:
    """One table for the whole chain, where that is right and beats the arithmetic."""
    is_costly = len(operations) > 2 or any(isinstance(operation, Power | Curve) for operation in operations)
    if not (is_costly and all(isinstance(one, Linear | ChannelLinear | Power | Clip | Curve) for one in operations)):
        return None
    levels = np.arange(256, dtype=np.uint8).view(array.dtype)[None].repeat(len(array), 0)
    adjust_few(levels, operations)
    return lambda source, target, *part: _look_up()(as_bits(levels), as_bits(source), as_bits(target), *part)


def _run(passes: list[Pass], source: np.ndarray, result: np.ndarray, slab: int | None, start: int, stop: int) -> None:
    """On a range of voxels or, for a source that has to be copied first, of slabs with `slab` voxels each."""
    target, unit = result.reshape(len(result), -1), slab or 1
    rows = target if slab or source is result else source.reshape(target.shape)
    stride = math.ceil(_BLOCK_VALUES / len(result) / _LANES) * _LANES // unit or 1
    for block in range(start, stop, stride):
        end, current = min(block + stride, stop), rows
        if slab:
            copy_into(result[:, block:end], source[:, block:end])
        for run in passes:
            run(current, target, block * unit, end * unit)
            current = target


def pointwise(array: np.ndarray, operations: Sequence[PointOperation], in_place: bool = False) -> np.ndarray:
    table = _tabulated(array, operations) if array.itemsize == 1 and array.size >= _WORTH_A_TABLE else None
    passes = [table] if table else [_bind(operation, len(array)) for operation in operations]
    if not array.flags.c_contiguous and abs(array.strides[-1]) != array.itemsize:  # its slabs are scattered
        array, in_place = contiguous(array), True
    is_view = not (array.flags.c_contiguous and (passes or in_place))
    result = array if in_place and not is_view else allocate(array.shape, array.dtype)
    slab, units = (math.prod(array.shape[2:]), array.shape[1]) if is_view else (None, array.size // len(array))
    share_out(_run, units, array.size, passes, array, result, slab)
    return result
