"""The median of a box around each voxel, by networks of comparisons: with no branches, they vectorise."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from medaug_monai import kernel

from .padding import SLACK, Padded

u64 = np.uint64
_VECTOR = 32  # values
_RUN = 18 * _VECTOR  # boxes at a time; not a power of two, which would make the scratch rows share cache sets
_SHORTEST_LAYER = 16
_LARGEST_SLIDING_BOX = 49  # a larger one overflows the registers, and takes many seconds to compile

Exchange = Callable[[Any, Any], tuple[Any, Any]]  # gives the lesser and the greater


def box_medians(values: np.ndarray, radii: Sequence[int]) -> np.ndarray:
    """Edge voxels repeat outwards."""
    padded = Padded(values, radii)
    axes = [(2 * radius + 1, stride) for radius, stride in zip(padded.radii, padded.strides[1:], strict=True) if radius]
    (side, stride), *across = axes
    section = [sum(steps) for steps in product(*(range(0, size * step, step) for size, step in across))]
    if side * len(section) <= _LARGEST_SLIDING_BOX and stride >= _SHORTEST_LAYER:
        _slide(padded.flat, stride, (0,) * (side + 1), tuple(section))
    else:
        offsets = np.add.outer(np.arange(side) * stride, section).ravel()
        # Exchanges of floats in memory compile to slow masked stores, so their bits are sorted as integers.
        keys = padded.flat.view(f"i{values.itemsize}" if values.dtype.kind == "f" else values.dtype)
        flip = np.iinfo(keys.dtype).max if values.dtype.kind == "f" else 0
        _select(keys, flip, offsets, *_network(len(offsets)))
    return padded.result()


def _merged(one: list[Any], other: list[Any], exchange: Exchange) -> list[Any]:
    """Batcher's odd-even merge of two sorted lists."""
    if not one or not other:
        return one + other
    if len(one) == len(other) == 1:
        return list(exchange(*one, *other))
    first, *evens = _merged(one[::2], other[::2], exchange)
    odds = _merged(one[1::2], other[1::2], exchange)
    pairs = list(map(exchange, odds, evens, strict=False))
    return [first, *(value for pair in pairs for value in pair), *odds[len(pairs) :], *evens[len(pairs) :]]


def _sorted(runs: list[list[Any]], exchange: Exchange) -> list[Any]:
    """All the values of several sorted lists."""
    half = len(runs) // 2
    return _merged(_sorted(runs[:half], exchange), _sorted(runs[half:], exchange), exchange) if half else runs[0]


def _emitting(builder: Any, kind: Any) -> Exchange:
    """Exchanges as LLVM instructions. It drops those whose results are not used."""
    is_float = isinstance(kind, types.Float)
    compare = builder.fcmp_ordered if is_float else builder.icmp_signed if kind.signed else builder.icmp_unsigned

    def exchange(one: Any, other: Any) -> tuple[Any, Any]:
        lesser = builder.select(compare("<", one, other), one, other)
        return lesser, builder.select(compare(">", one, other), one, other)

    return exchange


def _address(context: Any, builder: Any, kind: Any, array: Any, *offsets: Any) -> Any:
    address = context.make_array(kind)(context, builder, array).data
    for offset in offsets:
        address = builder.gep(address, [cgutils.intp_t(offset) if isinstance(offset, int) else offset], inbounds=True)
    return address


@intrinsic
def _sort_section(_: Any, values: Any, at: Any, section: Any, ranks: Any, to: Any) -> Any:
    """Sorts `values[at + section]` into `ranks[to :: _RUN]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, start, offsets, target, first = arguments
        steps = cgutils.unpack_tuple(builder, offsets)
        runs = [[builder.load(_address(context, builder, values, source, start, step))] for step in steps]
        for rank, value in enumerate(_sorted(runs, _emitting(builder, values.dtype))):
            builder.store(value, _address(context, builder, ranks, target, first, rank * _RUN))

    return types.none(values, at, section, ranks, to), generate


@intrinsic
def _two_medians(_: Any, ranks: Any, at: Any, starts: Any, section: Any) -> Any:
    """Of the sorted sections at `at + starts`: the median of all but the last, and of all but the first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, place, offsets, _ = arguments
        size, exchange = len(section), _emitting(builder, ranks.dtype)
        first, *shared, last = (
            [builder.load(_address(context, builder, ranks, source, place, start, n * _RUN)) for n in range(size)]
            for start in cgutils.unpack_tuple(builder, offsets)
        )
        # One more section moves the median by at most its own size, so only the middle of the others counts.
        lowest, *middle = _sorted(shared, exchange)[(len(shared) - 1) * size // 2 :][: size + 1]
        medians = []
        for own in (first, last):
            median = middle[-1]
            for one, other in zip([lowest, *middle], reversed(own), strict=False):
                median = exchange(median, exchange(one, other)[1])[0]
            medians.append(median)
        return context.make_tuple(builder, signature.return_type, medians)

    return types.UniTuple(ranks.dtype, 2)(ranks, at, starts, section), generate


@kernel
def _slide(flat: np.ndarray, stride: int, slots: Any, section: Any) -> None:
    """For small boxes, which slide across layers that lie `stride` apart, two at a time.

    A box's section in each layer is sorted once, for all the boxes that share it. `slots` has one entry more than a
    box has sections: the lengths of tuples are known when the kernel is compiled.
    """
    side, layers, length = len(slots) - 1, (flat.size - SLACK) // stride, stride - section[-1]
    ranks = np.zeros(len(slots) * len(section) * _RUN, flat.dtype)
    firsts, seconds = np.empty(_RUN, flat.dtype), np.empty(_RUN, flat.dtype)
    for start in range(0, length, _RUN):
        count = min(_RUN, length - start)
        whole = (count + _VECTOR - 1) // _VECTOR * _VECTOR
        for layer in range(layers + layers % 2):
            at, slot = min(layer, layers - 1) * stride + start, layer % len(slots) * len(section) * _RUN
            for i in range(whole):
                _sort_section(flat, at + i, section, ranks, slot + i)
            slots = slots[1:] + (slot,)  # noqa: RUF005 - Numba cannot unpack here
            if layer >= side and layer % 2:
                for i in range(whole):
                    firsts[i], seconds[i] = _two_medians(ranks, i, slots, section)
                first, second = u64((layer - side) * stride + start), u64((layer - side + 1) * stride + start)
                for i in range(u64(count)):
                    flat[first + i] = firsts[i]
                for i in range(u64(count)):
                    flat[second + i] = seconds[i]


@cache
def _network(count: int) -> tuple[np.ndarray, int]:
    """The exchanges that the median of `count` values depends on, and the place where they leave it."""
    pairs: list[tuple[int, int]] = []

    def noted(one: int, other: int) -> tuple[int, int]:
        pairs.append((one, other))
        return one, other

    middle = _sorted([[place] for place in range(count)], noted)[count // 2]
    needed, kept = {middle}, []
    for pair in reversed(pairs):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return np.array(kept[::-1], np.uint32), middle


@kernel
def _select(keys: np.ndarray, flip: int, offsets: np.ndarray, exchanges: np.ndarray, middle: int) -> None:
    """For a box of any size. `flip` puts the bits of negative floats in the floats' order, and back."""
    boxes, end = np.empty((len(offsets), 2 * _RUN // keys.itemsize), keys.dtype), keys.size - SLACK - offsets[-1]
    for start in range(0, end, boxes.shape[1]):
        count = min(boxes.shape[1], end - start)
        for member in range(len(offsets)):
            source = keys[start + offsets[member] :]
            for i in range(count):
                boxes[member, i] = source[i] ^ flip * (source[i] < 0)
        for step in range(len(exchanges)):
            low, high = exchanges[step, 0], exchanges[step, 1]
            for i in range(count):
                one, other = boxes[low, i], boxes[high, i]
                boxes[low, i], boxes[high, i] = min(one, other), max(one, other)
        medians, target = boxes[middle], keys[start:]
        for i in range(count):
            target[i] = medians[i] ^ flip * (medians[i] < 0)
