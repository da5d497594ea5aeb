"""Arguments that MONAI takes as one number, or as one for each axis."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from medaug_monai import Grid, InputError

Listed = BeforeValidator(lambda value: [value] if isinstance(value, int | float | str) else value)
Sizes = Annotated[tuple[int, ...], Listed, Field(min_length=1, max_length=3)]


def per_axis(name: str, values: Sequence[Any], grid: Grid) -> list[Any]:
    if len(values) not in (1, grid.ndim):
        raise InputError(f"{name}: {tuple(values)} does not fit an image of shape {grid.shape}")
    return list(values) * (grid.ndim // len(values))


def shape_for(sizes: Sequence[int], grid: Grid) -> list[int]:
    """A size below 1 keeps the whole axis."""
    return [size if size > 0 else whole for size, whole in zip(per_axis("size", sizes, grid), grid.shape, strict=True)]
