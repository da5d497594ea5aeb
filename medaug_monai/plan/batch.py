"""Runs the plans of a batch's samples together on their device.

Each sample has a plan of its own, just as on the CPU, but its layers only note what they owe. Samples that owe the
same kind of work then share its launches.
"""

import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch

from ..kernels import Array, device
from ..kernels.device.reductions import measure
from ..kernels.figures import HIGH, LOW, MEAN, NotMeasuredError
from ..kernels.operations import (
    ChannelLinear,
    Clip,
    Function,
    HueSaturation,
    Linear,
    Noise,
    PointOperation,
    Power,
    Separable,
    Statistics,
)
from .grid import Grid
from .layer import IntensityStep, Layer, Resample
from .view import ImageView

# The operations that run on a device, each with the field in which those that share launches must agree.
_ON_DEVICE: dict[type, str | None] = dict.fromkeys([Linear, Power, HueSaturation, Separable])
_ON_DEVICE |= {ChannelLinear: "keep_zeros", Clip: "whole", Noise: "kind"}


def warn_of_host(step: object) -> None:
    name = type(step).__name__
    message = f"{name} runs in NumPy, so it copies each sample to the host and back; it is faster in the loader"
    warnings.warn(message, stacklevel=2)


class Unmeasured:
    """Stands in for an image, with unknowns for its figures. That does for any step that only adds and scales them."""

    extremes: Any = LOW, HIGH
    mean: Any = MEAN

    def __init__(self, layer: Layer, grid: Grid) -> None:
        self.name, self.channels, self.stream, self.dtype = layer.name, layer.channels, layer.stream, layer.dtype
        self.grid = grid

    def moments(self, nonzero: bool) -> NoReturn:
        raise NotMeasuredError


class _Change(NamedTuple):
    step: IntensityStep
    params: dict[str, Any]
    grid: Grid


class _DeviceLayer(Layer):
    """Notices when its voxels leave the device."""

    visited_host = False

    def adjust(self, operation: PointOperation) -> None:
        self.visited_host |= isinstance(operation, Function)
        super().adjust(operation)

    def on_host(self) -> np.ndarray:
        self.visited_host = True
        return super().on_host()


class BatchLayer(_DeviceLayer):
    """A row of a batch. A step that reaches for its voxels or its figures makes it catch up alone."""

    def __init__(self, name: str, batch: torch.Tensor, row: torch.Tensor, grid: Grid, is_label: bool) -> None:
        super().__init__(name, row, grid, is_label)
        self.owed: deque[tuple[Any, _Change | Resample]] = deque()  # each piece of work, after its kind
        self.batch: torch.Tensor | None = batch  # what the array is a row of

    @property
    def array(self) -> Array:
        if self.owed:
            catch_up([self], {})
        return self._array

    def become(self, batch: torch.Tensor | None, row: torch.Tensor) -> None:
        self._array, self.batch, self._measured = row, batch, None

    def _replace(self, array: Array) -> None:
        self.become(None, array)

    def _statistics(self, foreseeable: set[type]) -> Statistics:
        _ = self.array
        return super()._statistics(foreseeable)

    def adjust(self, operation: PointOperation) -> None:
        self.visited_host |= isinstance(operation, Function)
        if not operation.is_identity:
            self._replace(device.pointwise(self.array, [operation]))

    def change(self, step: IntensityStep, params: dict[str, Any]) -> None:
        self.owed.append(((self.grid.shape, step), _Change(step, params, self.grid)))

    def _resample(self, resample: Resample) -> None:
        sampling = resample.sampling
        manner = sampling.reflects, sampling.is_whole, resample.nearest, resample.padding is None
        self.owed.append(((self.grid.shape, sampling.shape, manner), resample))


def gathered(layers: Sequence[BatchLayer]) -> torch.Tensor:
    """The arrays as they stand, in their batch's order. It is no copy where they are still all of one batch."""
    batch = layers[0].batch
    if batch is not None and len(batch) == len(layers) and all(layer.batch is batch for layer in layers):
        return batch
    return torch.stack([layer._array for layer in layers])


def catch_up(layers: Sequence[BatchLayer], located: dict[Hashable, Any]) -> None:
    """Does all that the layers of one key owe. `located` carries what the next key can use again."""
    later = Counter(kind for layer in layers for kind, _ in list(layer.owed)[1:])
    while True:
        ready = defaultdict(list)
        for layer in layers:
            if layer.owed:
                ready[layer.owed[0][0]].append(layer)
        if not ready:
            return
        group = ready[min(ready, key=later.__getitem__)]  # a kind that others have yet to reach waits for them
        work: list[Any] = [layer.owed.popleft()[1] for layer in group]
        later.subtract(Counter(layer.owed[0][0] for layer in group if layer.owed))
        if isinstance(work[0], Resample):
            _resample(group, work, located)
        else:
            _change(group, work)


def _hand_out(batch: torch.Tensor, layers: Sequence[BatchLayer]) -> None:
    for layer, row in zip(layers, batch.unbind(), strict=True):
        layer.become(batch, row)


def _resample(layers: Sequence[BatchLayer], work: Sequence[Resample], located: dict[Hashable, Any]) -> None:
    batch, samplings = gathered(layers), [resample.sampling for resample in work]
    key = tuple(map(id, samplings))  # the entry keeps them alive
    if key not in located:
        located[key] = device.Located(samplings, tuple(batch.shape[2:]), batch.device)
    paddings: Any = None if work[0].padding is None else [resample.padding for resample in work]
    _hand_out(located[key].warp(batch, paddings, work[0].nearest), layers)
    if paddings is None and any(resample.windows for resample in work):
        paddings = measure(batch, [0])[:, 0].to(batch.dtype)
    for index, resample in enumerate(work):
        if resample.windows or resample.swaps:
            resample.finish(layers[index]._array, None if paddings is None else paddings[index])


def _change(layers: Sequence[BatchLayer], work: Sequence[_Change]) -> None:
    """One step, with each layer's own parameters."""
    step = work[0].step
    alike: dict[Hashable, dict[BatchLayer, list[Any]]] = defaultdict(dict)
    views = {grid: ImageView(Unmeasured(layers[0], grid), step.value_range) for grid in {one.grid for one in work}}
    try:
        for layer, (_, params, grid) in zip(layers, work, strict=True):
            chain = list(filter(_has_effect, step.operations(views[grid], params)))
            alike[tuple(map(_kind, chain))][layer] = chain
    except Exception:  # it needs numbers or NumPy; a real fault comes again
        return _change_alone(layers, work)
    for kinds, chains in alike.items():
        if kinds:
            _hand_out(device.change(gathered(list(chains)), list(chains.values())), list(chains))
    return None


def _has_effect(operation: Any) -> bool:
    try:
        return not operation.is_identity
    except NotMeasuredError:
        return True


def _kind(operation: Any) -> Any:
    field = _ON_DEVICE[type(operation)]
    return (type(operation), getattr(operation, field)) if field else type(operation)


def _change_alone(layers: Sequence[BatchLayer], work: Sequence[_Change]) -> None:
    for layer, (step, params, grid) in zip(layers, work, strict=True):
        alone = _DeviceLayer(layer.name, layer._array, grid, is_label=False)
        alone.stream = layer.stream
        alone.change(step, params)
        layer.become(None, alone.array)
        if alone.visited_host:
            warn_of_host(step)
