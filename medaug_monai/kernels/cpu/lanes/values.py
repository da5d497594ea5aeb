"""Numbers and vectors of them, with NumPy's operators. A lone number takes the dtype of the vector that it meets."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import DTypeLike

from ..runtime import saturation_limits

builder: ContextVar[Any] = ContextVar("builder")  # of the kernel that is being traced
WORD = ir.IntType(32)


def llvm_type(dtype: np.dtype, lanes: int | None = None) -> Any:
    if dtype.kind == "f":
        item = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        item = ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    return item if lanes is None else ir.VectorType(item, lanes)


def call(name: str, returns: Any, *arguments: Any) -> Any:
    """One of LLVM's own functions, which is named after the type of its first argument."""
    kind = arguments[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.get().module, signature, f"llvm.{name}.{suffix}")
    return builder.get().call(function, arguments)


def _operator(of_signed: str, of_floats: str = "", of_unsigned: str = "", swaps: bool = False) -> Callable[..., Value]:
    def operate(*operands: Any) -> Value:
        one, other = _alike(*operands)[:: -1 if swaps else 1]
        if one.dtype.kind == "f":
            return Value(getattr(builder.get(), of_floats)(one.code, other.code, flags=["contract"]), one.dtype)
        name = of_unsigned if one.dtype.kind == "u" and of_unsigned else of_signed
        return Value(getattr(builder.get(), name)(one.code, other.code), one.dtype)

    return operate


def _comparison(sign: str) -> Callable[..., Any]:
    def compare(*operands: Any) -> Value:
        one, other = _alike(*operands)
        of_floats = "fcmp_unordered" if sign == "!=" else "fcmp_ordered"  # as in NumPy, NaN differs from everything
        name = {"f": of_floats, "i": "icmp_signed"}.get(one.dtype.kind, "icmp_unsigned")
        return Value(getattr(builder.get(), name)(sign, one.code, other.code), bool)

    return compare


class Value:
    """What a kernel will compute. Whole numbers wrap around, and `//` and `%` round towards zero."""

    def __init__(self, code: Any, dtype: DTypeLike) -> None:
        self.code, self.dtype = code, np.dtype(dtype)
        self.lanes: int | None = code.type.count if isinstance(code.type, ir.VectorType) else None

    @staticmethod
    def of(value: Any, dtype: DTypeLike = np.int64, lanes: int | None = None) -> Value:
        """Converts a Python number or a `Value`, and repeats a lone one in every lane."""
        if not isinstance(value, Value):
            value = Value(llvm_type(np.dtype(dtype))(np.array(value, dtype).item()), dtype)
        value = value.astype(dtype)
        if lanes is None or value.lanes is not None:
            return value
        return Value.joined([value]).pick([0] * lanes)

    @staticmethod
    def joined(numbers: list[Value]) -> Value:
        vector = llvm_type(numbers[0].dtype, len(numbers))(ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = builder.get().insert_element(vector, number.code, WORD(lane))
        return Value(vector, numbers[0].dtype)

    def pick(self, lanes: Iterable[int]) -> Value:
        chosen = list(lanes)
        mask = ir.VectorType(WORD, len(chosen))(chosen)
        return Value(builder.get().shuffle_vector(self.code, self.code, mask), self.dtype)

    def astype(self, dtype: DTypeLike) -> Value:
        """As C converts: a float loses its fraction, and must fit."""
        old, new = self.dtype, np.dtype(dtype)
        if old.kind == new.kind == "f":
            name = "fpext" if new.itemsize > old.itemsize else "fptrunc"
        elif "f" in (old.kind, new.kind):
            if old.kind != "b" and min(old.itemsize, new.itemsize) < 4:  # processors convert only whole words
                return self.astype(np.int32).astype(new)
            name = {"if": "sitofp", "fi": "fptosi", "fu": "fptoui"}.get(old.kind + new.kind, "uitofp")
        else:
            name = "trunc" if new.itemsize < old.itemsize else "sext" if old.kind == "i" else "zext"
        return Value(getattr(builder.get(), name)(self.code, llvm_type(new, self.lanes)), new)

    def view(self, dtype: DTypeLike) -> Value:
        new = np.dtype(dtype)
        lanes = self.lanes and self.lanes * self.dtype.itemsize // new.itemsize
        return Value(builder.get().bitcast(self.code, llvm_type(new, lanes)), new)

    def any(self) -> Value:
        return Value(call("vector.reduce.or", ir.IntType(1), self.code), bool)

    def __abs__(self) -> Value:
        return _elementwise("fabs")(self)

    def __pow__(self, exponent: Any) -> Value:
        """One call of the C library for each lane."""
        return Value(call("pow", self.code.type, self.code, _alike(self, exponent)[1].code), self.dtype)

    def __bool__(self) -> bool:
        raise TypeError("a kernel's value is not known while it is traced; use `when` or `where`")

    __add__ = __radd__ = _operator("add", "fadd")
    __mul__ = __rmul__ = _operator("mul", "fmul")
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", swaps=True)
    __truediv__, __rtruediv__ = _operator("", "fdiv"), _operator("", "fdiv", swaps=True)
    __floordiv__, __mod__ = _operator("sdiv"), _operator("srem")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("ashr", of_unsigned="lshr")
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    __eq__, __ne__ = _comparison("=="), _comparison("!=")


type Whole = Value  # marks a kernel's argument as an integer


def _alike(*operands: Any, lanes: int | None = None) -> list[Value]:
    known = [operand for operand in operands if isinstance(operand, Value)]
    lead = max(known, key=lambda value: (value.lanes or 0, value.dtype.kind == "f", value.dtype.itemsize))
    return [Value.of(operand, lead.dtype, lead.lanes or lanes) for operand in operands]


def _elementwise(name: str) -> Callable[[Value], Value]:
    return lambda value: Value(call(name, value.code.type, value.code), value.dtype)


floor, rint, sqrt = map(_elementwise, ["floor", "rint", "sqrt"])


def ramp(lanes: int, dtype: DTypeLike) -> Value:
    """0, 1, 2, ..."""
    return Value.joined([Value.of(lane, dtype) for lane in range(lanes)])


def where(condition: Value, one: Any, other: Any) -> Value:
    one, other = _alike(one, other, lanes=condition.lanes)
    return Value(builder.get().select(condition.code, one.code, other.code), one.dtype)


def minimum(one: Any, other: Any) -> Value:
    """`other` where either is NaN."""
    one, other = _alike(one, other)
    return where(one < other, one, other)


def maximum(one: Any, other: Any) -> Value:
    """`other` where either is NaN."""
    one, other = _alike(one, other)
    return where(one > other, one, other)


def storable(value: Value, dtype: np.dtype) -> Value:
    """Rounded and saturated, for an integer `dtype`."""
    low, high = saturation_limits(dtype)
    return value if dtype.kind == "f" else rint(minimum(maximum(value, low), high))


def fold(combine: Callable[[Value, Value], Value], vector: Value) -> Value:
    """Combines all lanes, whose number is a power of two, into one number."""
    while (half := (vector.lanes or 0) // 2) > 0:
        vector = combine(vector.pick(range(half)), vector.pick(range(half, 2 * half)))
    return Value(builder.get().extract_element(vector.code, WORD(0)), vector.dtype)
