"""Loops, branches and variables at a kernel's run time."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from numba.core import cgutils

from .values import Value, builder, minimum


def steps(start: Any, stop: Any, step: Any = 1) -> Iterator[Value]:
    """For `for index in steps(...)`, upwards as in `range`. Python runs the body once, so it cannot `break`."""
    with cgutils.for_range_slice(builder.get(), *(Value.of(end).code for end in (start, stop, step))) as (index, _):
        yield Value(index, "int64")


def sweep(count: Value, wide: int, narrow: int) -> Iterator[tuple[Value, int | None]]:
    """Each place and width of vectors that cover `range(count)`, or of None for lone numbers where none fits.

    The last vector overlaps the one before, so the body must not work in place.
    """
    for at in steps(0, count - count % wide, wide):
        yield at, wide
    with when(count >= narrow):
        for at in steps(count - count % wide, count, narrow):
            yield minimum(at, count - narrow), narrow
    with when(count < narrow):
        for at in steps(0, count):
            yield at, None


def when(condition: Value, likely: bool | None = None) -> AbstractContextManager[None]:
    return builder.get().if_then(condition.code, likely)


class Variable:
    """Carries a `value` out of a branch, or from one turn of a loop to the next."""

    def __init__(self, value: Value) -> None:
        self._slot, self._dtype = cgutils.alloca_once(builder.get(), value.code.type), value.dtype
        self.value = value

    @property
    def value(self) -> Value:
        return Value(builder.get().load(self._slot), self._dtype)

    @value.setter
    def value(self, value: Value) -> None:
        builder.get().store(value.astype(self._dtype).code, self._slot)
