"""The base classes that transform authors choose from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels.operations import Clip, Function, PointOperation, Separable
from ..plan.grid import Grid, Matrix
from ..plan.layer import Layer
from ..plan.moves import Motion, Move
from ..plan.planner import Plan
from ..plan.view import ImageView
from .step import Params, Step

ArrayFunction = Callable[[np.ndarray], np.ndarray]


@dataclass(eq=False, kw_only=True)
class Geometric(Step):
    """Moves images and labels together. Define `matrix`, or `moves` for anything that is not one matrix."""

    def matrix(self, grid: Grid, *args: Any, **params: Any) -> Matrix:
        """Where anatomy goes, in millimetres from the image's centre along its axes. It may be homogeneous."""
        raise NotImplementedError(f"{type(self).__name__} must define matrix or moves")

    def moves(self, grid: Grid, *args: Any, **params: Any) -> Sequence[Move]:
        return [Motion.about_centre(grid, self.matrix(grid, **params))]

    @property
    def is_geometric(self) -> bool:
        return True

    def contribute(self, plan: Plan, params: Params) -> None:
        plan.move(self.moves(plan.grid, **params), self.fill, self.label_fill)


@dataclass(eq=False, kw_only=True)
class _Intensity(Step):
    def operation(self, image: ImageView, *args: Any, **params: Any) -> PointOperation | Separable | ArrayFunction:
        raise NotImplementedError(f"{type(self).__name__} must define operation")

    def _queue(self, layer: Layer, operation: Any) -> None:
        raise NotImplementedError

    def recorded_arguments(self) -> Params:
        return super().recorded_arguments() | ({"keys": self.keys} if self.keys else {})

    def contribute(self, plan: Plan, params: Params) -> None:
        names = [str(key) for key in self.keys]
        for layer in plan.images():
            if names and layer.name not in names:
                continue
            image = ImageView(layer, self.value_range)
            clip = Clip(image.low, image.high) if self.clip else None
            self._queue(layer, self.operation(image, **params))
            if clip:
                layer.adjust(clip)


@dataclass(eq=False, kw_only=True)
class Pointwise(_Intensity):
    """Changes each voxel of an image by itself.

    `operation(image, **params)` returns `Linear`, `Power`, `Clip`, `Noise` or `HueSaturation`, or any NumPy function
    of floats shaped (channels, voxels), which is called on one cache-sized block at a time.
    """

    def _queue(self, layer: Layer, operation: Any) -> None:
        layer.adjust(Function(operation) if callable(operation) else operation)


@dataclass(eq=False, kw_only=True)
class Filter(_Intensity):
    """Changes an image by looking at neighbours or positions.

    `operation(image, **params)` returns a `Separable`, or any NumPy function of the whole channel-first float array.
    """

    def _queue(self, layer: Layer, operation: Any) -> None:
        layer.filter(operation)
