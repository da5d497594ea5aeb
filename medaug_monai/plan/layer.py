"""One array of a sample, with the work that is still owed to it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from ..errors import InputError
from ..kernels import Array, backend_for, cpu, device
from ..kernels.cpu.runtime import saturation_limits, working_type
from ..kernels.device.dtypes import numpy_dtype
from ..kernels.operations import Clip, Linear, Moments, PointOperation, Power, Sampling, Separable, Statistics
from .grid import Grid, Matrix
from .route import Route
from .view import ImageView

Operation = PointOperation | Separable | Callable[[np.ndarray], np.ndarray]  # the last takes the whole image
Viewing = Literal["for good", "for now"] | None


class IntensityStep(Protocol):
    value_range: tuple[float, float] | None

    def operations(self, image: ImageView, params: dict[str, Any]) -> Sequence[Operation]: ...


class Resample(NamedTuple):
    """A route, as one layer has to follow it."""

    sampling: Sampling
    padding: float | None  # None is the image's minimum
    nearest: bool
    windows: list[tuple[tuple[int, ...], Sampling]]  # each one's shape, with the sampling into it
    swaps: list[tuple[int, int]]

    def finish(self, warped: Array, padding: Any) -> None:
        """In place."""
        for shape, into_box in self.windows:
            _blank(warped, shape, into_box, padding)
        swap_values(warped, self.swaps)


class Layer:
    """Never writes to the array that it was given. Point-wise operations queue up until their result is needed."""

    def __init__(self, name: str, array: Array, grid: Grid, is_label: bool, lead: Matrix | None = None) -> None:
        self.name, self.grid, self.is_label, self.lead = name, grid, is_label, lead
        self.channels = array.shape[0]
        self.stream = 0  # tells the random fields of a sample's images apart
        self.dtype = array.dtype if isinstance(array, np.ndarray) else numpy_dtype(array.dtype)
        self._array, self._owned = array, False
        self._owes_copy = False  # the array is a view, which the next point-wise pass copies as it goes
        self._queue: list[PointOperation] = []
        self._measured: Statistics | None = None

    @property
    def array(self) -> Array:
        if self._queue or self._owes_copy:
            self._replace(backend_for(self._array).pointwise(self._array, self._queue, in_place=self._owned))
        return self._array

    def _replace(self, array: Array) -> None:
        self._array, self._owned, self._queue, self._measured = array, True, [], None
        self._owes_copy = False

    def _statistics(self, foreseeable: set[type]) -> Statistics:
        """Measures the array and sends the three numbers through the queue, where that gives the same answer."""
        if self._owes_copy or not foreseeable.issuperset(map(type, self._queue)):
            _ = self.array
        if self._measured is None:
            self._measured = backend_for(self._array).statistics(self._array)
        if not self._queue:
            return self._measured
        cpu.adjust_few(figures := np.array([self._measured], self.dtype), self._queue)
        [[one, other, mean]] = figures.tolist()
        return Statistics(min(one, other), max(one, other), mean)

    @property
    def extremes(self) -> tuple[float, float]:
        return self._statistics(foreseeable={Linear, Power, Clip})[:2]

    @property
    def mean(self) -> float:
        return self._statistics(foreseeable={Linear} if self.dtype.kind == "f" else set()).mean

    def moments(self, nonzero: bool) -> Moments:
        array = self._array if self._owes_copy and not self._queue else self.array
        return backend_for(array).moments(array, nonzero)

    def change(self, step: IntensityStep, params: dict[str, Any]) -> None:
        for operation in step.operations(ImageView(self, step.value_range), params):
            if callable(operation) or isinstance(operation, Separable):
                self.filter(operation)
            else:
                self.adjust(operation)

    def adjust(self, operation: PointOperation) -> None:
        if not operation.is_identity:
            self._queue.append(operation)

    def filter(self, operation: Separable | Callable[[np.ndarray], np.ndarray]) -> None:
        if not isinstance(operation, Separable):
            self.put(np.asarray(operation(self.on_host().astype(working_type(self.dtype)))))
        elif not operation.is_identity:
            self._replace(backend_for(self._array).convolve(self.array, operation))

    def on_host(self) -> np.ndarray:
        """Not to be written to, or kept past the next change."""
        return self.array if isinstance(self.array, np.ndarray) else self.array.cpu().numpy()

    def put(self, values: np.ndarray, copy: bool = True) -> None:
        """Takes `values` in place of the array, in its dtype and on its device. `copy=False` gives them away."""
        array = self.array
        if values.shape != tuple(array.shape):
            raise ValueError(f"a step turned {self.name!r} from shape {tuple(array.shape)} into {values.shape}")
        if self.dtype.kind != "f" and values.dtype.kind == "f":
            values = np.rint(values).clip(*saturation_limits(self.dtype))
        values = np.array(values, self.dtype, order="C", copy=copy or None)
        self._replace(values if isinstance(array, np.ndarray) else array.new_tensor(values))

    def follow(self, route: Route, fill: float | None, nearest: bool = False, view: Viewing = None) -> None:
        """Resamples once along the whole route. A `fill` of None is the image's minimum.

        With a `view` for good, a crop shares the input's memory. For now, crops and flips wait for the next pass.
        """
        sampling = route.sampling(self.lead)
        windows = [(window.shape, into_box) for window, into_box in route.windows()] if route.has_windows else []
        swaps = route.swaps if self.is_label else []
        if swaps:
            self._check_swaps(swaps)
        # Padding is swapped along with the rest, so it goes in as the value that comes out as `fill`.
        padding = None if fill is None else _swapped(self._storable(fill), swaps[::-1])
        shape = self.grid.shape if self.lead is None else tuple(self._array.shape[1:])
        is_untouched = not (windows or swaps or self._owned or self._queue or self._owes_copy)
        cuts = sampling.slices(shape) if view and is_untouched else None
        waits = view == "for now" and isinstance(self._array, np.ndarray)
        if cuts and (waits or all(cut.step == 1 for cut in cuts)):
            self._array, self._measured, self._owes_copy = self._array[:, *cuts], None, waits
        elif windows or swaps or not sampling.keeps(shape):
            self._resample(Resample(sampling, padding, nearest or self.is_label or sampling.is_whole, windows, swaps))
        self.grid, self.lead = route.grid, None

    def _resample(self, resample: Resample) -> None:
        source, sampling, padding = self.array, resample.sampling, resample.padding
        if padding is None:  # a patch that needs no padding is spared a read of the whole image
            is_padded = resample.windows or sampling.may_leave(tuple(source.shape[1:]))
            padding = self._storable(self.extremes[0] if is_padded else 0)
        result = backend_for(source).warp(source, sampling, padding, resample.nearest)
        resample.finish(result, padding)
        self._replace(result)

    def _storable(self, fill: float) -> float:
        if self.dtype.kind == "f":
            return fill
        low, high = (0, 1) if self.dtype.kind == "b" else saturation_limits(self.dtype)
        if self.is_label and not (low <= fill <= high and fill == int(fill)):
            raise InputError(f"label_fill: {fill:g} does not fit {self.name!r}, whose dtype is {self.dtype}")
        return round(min(max(fill, low), high))

    def _check_swaps(self, swaps: list[tuple[int, int]]) -> None:
        if self.channels > 1:
            raise InputError(f"swap_labels: {self.name!r} has {self.channels} channels; mirror before one-hot encoding")
        if self.dtype.kind != "f" and (self.dtype.kind == "b" or np.max(swaps) > np.iinfo(self.dtype).max):
            raise InputError(f"swap_labels: {swaps} does not fit {self.name!r}, whose dtype is {self.dtype}")


def swap_values(array: Array, pairs: list[tuple[int, int]]) -> None:
    """In place."""
    for one, other in pairs:
        ones, others = array == one, array == other
        array[ones], array[others] = other, one


def _swapped(value: float, pairs: list[tuple[int, int]]) -> float:
    for one, other in pairs:
        value = other if value == one else one if value == other else value
    return value


def _blank(array: Array, box: tuple[int, ...], into_box: Sampling, fill: Any) -> None:
    if isinstance(array, np.ndarray):
        outside = cpu.warp(np.zeros((1, *box), bool), into_box, True, nearest=True)
        np.copyto(array, array.dtype.type(fill), where=outside)
    else:
        device.Located([into_box], box, array.device).blank(array, fill)
