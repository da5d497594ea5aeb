"""Makes a traced function into a Numba kernel, compiled and cached for each set of array types that it meets."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from ....loading import collector_paused
from ..runtime import kernel
from .arrays import Array
from .values import Value, Whole, builder

_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


def _numba_type(value: Any, kind: Any) -> Any:
    if isinstance(value, np.ndarray):  # any layout, writeable or not, so that one kernel serves them all
        return types.Array(from_dtype(value.dtype), value.ndim, "A", readonly=True)
    if isinstance(value, tuple):
        return types.Tuple([_numba_type(item, kind) for item in value])
    return types.int64 if kind in (Whole, list[Whole]) else types.float64


def _unpacked(context: Any, kind: Any, code: Any) -> Any:
    if isinstance(kind, types.Array):
        return Array.unpacked(context, kind, code)
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder.get(), code, len(kind)), strict=True)
        return [_unpacked(context, *item) for item in items]
    return Value(code, kind.name)


def _dispatcher(function: Callable[..., None], choices: tuple[Any, ...]) -> Any:
    def generate(context: Any, instructions: Any, signature: Any, arguments: Any) -> Any:
        token = builder.set(instructions)
        function(*choices, *_unpacked(context, signature.args[0], arguments[0]))
        builder.reset(token)
        return context.get_dummy_value()

    version = _SOURCES

    def run(arguments: Any) -> int:
        body(arguments)  # type: ignore[name-defined]  # noqa: F821
        return version  # Numba's cache compares what a closure holds, so any change in this folder renews it

    body_of_run = {"body": intrinsic(lambda _, arguments: (types.none(arguments), generate)), "__name__": __name__}
    renamed = FunctionType(run.__code__, body_of_run, closure=run.__closure__)
    renamed.__qualname__ = "_".join([function.__name__, *(getattr(one, "__name__", str(one)) for one in choices)])
    return kernel(renamed)


def traced(function: Callable[..., None]) -> Callable[..., Callable[..., object]]:
    """`traced(function)(*choices)(*arguments)` runs it.

    The choices fill its positional-only parameters, and are known while it is traced. Arguments are aligned arrays,
    numbers and tuples of numbers, whose lengths the choices must settle. Numbers are floats, unless annotated `Whole`.
    """
    parameters = inspect.signature(function).parameters.values()
    kinds = [one.annotation for one in parameters if one.kind is not one.POSITIONAL_ONLY]
    arrays = [at for at, kind in enumerate(kinds) if kind is Array]

    @cache
    def chosen(*choices: Any) -> Callable[..., object]:
        dispatcher = _dispatcher(function, choices)
        compiled: dict[Any, Callable[..., object]] = {}

        def call(*arguments: Any) -> object:
            key = tuple([(arguments[at].dtype, arguments[at].ndim) for at in arrays])
            if (run := compiled.get(key)) is None:
                signature = types.Tuple(list(map(_numba_type, arguments, kinds, strict=True)))
                with collector_paused():
                    run = compiled[key] = dispatcher.compile((signature,))
            return run(arguments)

        return call

    return chosen
