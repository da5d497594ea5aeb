"""An ndarray as a kernel sees it."""

from copy import copy
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import DTypeLike

from .flow import Variable, when
from .values import WORD, Value, builder, llvm_type, maximum, minimum


class Array:
    """`shape` and `strides` count values. Indexing takes the first axis off; all else goes by offset in memory.

    Nothing is checked, unless Numba's bounds checks are on.
    """

    def __init__(self, context: Any, start: Any, dtype: np.dtype, shape: list[Value], strides: list[Value]) -> None:
        self._context, self.dtype, self.shape, self.strides = context, dtype, shape, strides
        self._start, self._offset = builder.get().bitcast(start, llvm_type(dtype).as_pointer()), Value.of(0)
        reaches = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
        self._first, self._last = (sum(end(reach, 0) for reach in reaches) for end in (minimum, maximum))

    @classmethod
    def unpacked(cls, context: Any, kind: Any, code: Any) -> Array:
        fields = context.make_array(kind)(context, builder.get(), code)
        dtype = np.dtype(kind.dtype.name.replace("bool", "uint8"))  # LLVM's own booleans are single bits
        shape, strides = (
            [Value(number, np.int64) for number in cgutils.unpack_tuple(builder.get(), numbers)]
            for numbers in (fields.shape, fields.strides)
        )
        return cls(context, fields.data, dtype, shape, [stride // dtype.itemsize for stride in strides])

    def scratch(self, size: int, dtype: DTypeLike) -> Array:
        """A new array, on the stack."""
        start = cgutils.alloca_once(builder.get(), llvm_type(np.dtype(dtype)), size=size)
        start.align = 64
        return Array(self._context, start, np.dtype(dtype), [Value.of(size)], [Value.of(1)])

    def __add__(self, offset: Any) -> Array:
        moved = copy(self)
        moved._offset = self._offset + offset
        return moved

    def __getitem__(self, index: Any) -> Any:
        part = self + index * self.strides[0]
        part.shape, part.strides = self.shape[1:], self.strides[1:]
        return part if part.shape else part.load(0)

    def _address(self, at: Any, count: Any, kind: Any) -> Any:
        if self._context.enable_boundscheck:
            for end in (self._offset + at, self._offset + at + count - 1):
                size = Value.of(self._last - self._first + 1)
                cgutils.do_boundscheck(self._context, builder.get(), (end - self._first).code, size.code)
        start = builder.get().gep(self._start, [self._offset.code])  # apart from `at`, so that loops hoist it
        return builder.get().bitcast(builder.get().gep(start, [Value.of(at).code]), kind.as_pointer())

    def _copy_to(self, target: Array, count: Value) -> None:
        ends = [array._address(0, count, llvm_type(self.dtype)) for array in (target, self)]
        cgutils.raw_memcpy(builder.get(), *ends, count.code, self.dtype.itemsize)

    def load(self, at: Any, lanes: int | None = None, left: Value | None = None) -> Value:
        """A number, or a vector of neighbours. Lanes past those that are `left` hold zero."""
        if left is None or lanes is None:
            kind = llvm_type(self.dtype, lanes)
            return Value(builder.get().load(self._address(at, lanes or 1, kind), align=1), self.dtype)
        result = Variable(Value.of(0, self.dtype, lanes))
        with when(left >= lanes, likely=True):
            result.value = self.load(at, lanes)
        with when(left < lanes, likely=False):
            tail = self.scratch(lanes, self.dtype)
            tail.store(0, result.value)
            (self + at)._copy_to(tail, left)
            result.value = tail.load(0, lanes)
        return result.value

    def store(self, at: Any, value: Value, left: Value | None = None) -> None:
        """Stores no more lanes than are `left`."""
        value = value.astype(self.dtype)
        if left is None or value.lanes is None:
            builder.get().store(value.code, self._address(at, value.lanes or 1, value.code.type), align=1)
            return
        with when(left >= value.lanes, likely=True):
            self.store(at, value)
        with when(left < value.lanes, likely=False):
            tail = self.scratch(value.lanes, self.dtype)
            tail.store(0, value)
            tail._copy_to(self + at, left)

    def gather(self, places: list[Value]) -> Value:
        """Plain loads, which beat the gather instruction on many processors."""
        return Value.joined([self.load(place) for place in places])

    def gather_pairs(self, places: list[Value]) -> tuple[Value, Value]:
        """The values at `places`, and those that follow them, with one load for both."""
        if self.dtype.itemsize == 8:
            return self.gather(places), (self + 1).gather(places)
        count, pair = len(places), np.dtype({1: "u2", 2: "f4", 4: "f8"}[self.dtype.itemsize])
        # Shuffles are cheap within each 16 bytes, so the pairs are loaded in the order in which those undo them.
        order = [lane & ~6 | (lane & 2) << 1 | (lane & 4) >> 1 if pair.itemsize == 8 else lane for lane in range(count)]
        addresses = [self._address(places[lane], 2, llvm_type(pair)) for lane in order]
        both = Value.joined([Value(builder.get().load(at, align=1), pair) for at in addresses]).view(self.dtype)
        return both.pick(2 * lane for lane in order), both.pick(2 * lane + 1 for lane in order)

    def prefetch(self, at: Any) -> None:
        """Asks for the cache line there, which may lie outside the array."""
        address = builder.get().bitcast(builder.get().gep(self._start, [(self._offset + at).code]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, WORD, WORD, WORD])
        function = builder.get().module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        for_reading, into_every_cache, as_data = WORD(0), WORD(3), WORD(1)
        builder.get().call(function, [address, for_reading, into_every_cache, as_data])
