"""CUDA graphs. A small network spends most of its time launching kernels, and a graph launches them all at once."""

import gc
import threading
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast
from weakref import WeakKeyDictionary

import torch
from numpy.random import Generator
from torch import Tensor, nn

Draw = Callable[[Generator], Tensor]
Inputs = dict[str, Any]
Outputs = dict[str, Tensor]
Work = Callable[[Inputs], Outputs]

_IN_A_ROW = 3  # calls of one kind before it is worth a graph
_KEPT = 2  # graphs, each of which holds its own memory
_drawing: ContextVar[Callable[[Draw], Tensor] | None] = ContextVar("drawing", default=None)
_turn = threading.RLock()  # a graph has one set of inputs, and only one can be captured at a time


def drawn(rng: Generator, draw: Draw, like: Tensor) -> Tensor:
    """`draw(rng)` on `like`'s device. A graph would repeat any other random tensor, but it draws this one anew."""
    instead = _drawing.get()
    return instead(draw) if instead else draw(rng).to(like.device)


def moved(inputs: Inputs, device: torch.device) -> Inputs:
    return {name: one.to(device) if isinstance(one, Tensor | nn.Module) else one for name, one in inputs.items()}


def _tensors(value: Any) -> list[Tensor]:
    return [value] if isinstance(value, Tensor) else list(value.buffers()) if isinstance(value, nn.Module) else []


def _kind(inputs: Inputs) -> Inputs:
    """All that a graph takes to be fixed."""
    fixed = ((name, value) for name, value in inputs.items() if not isinstance(value, Generator))
    return {name: [(one.shape, one.dtype) for one in _tensors(value)] or value for name, value in fixed}


class _Graph:
    """Making one does the work once, without the graph, and keeps that as `first`."""

    def __init__(self, work: Work, inputs: Inputs, device: torch.device) -> None:
        self._inputs = {name: one.clone() if isinstance(one, Tensor) else one for name, one in inputs.items()}
        self._inputs = moved(self._inputs, device)
        self._draws: list[tuple[Draw, Tensor]] = []
        self._graph, self._done, side = torch.cuda.CUDAGraph(), torch.cuda.Event(), torch.cuda.Stream(device)

        def note(draw: Draw) -> Tensor:
            self._draws.append((draw, draw(inputs["rng"]).to(device)))
            return self._draws[-1][1]

        with _drawing.set(note):
            self.first = work(dict(self._inputs))
        places = iter(self._draws)
        capture = torch.cuda.graph(self._graph, stream=side, capture_error_mode="thread_local")
        mode = torch.inference_mode(torch.is_inference_mode_enabled())
        gc.collect()  # freeing an old graph in the middle of a capture would spoil it
        # All graphs share tensors that the first capture makes, and training could not update inference tensors.
        with _drawing.set(lambda draw: next(places)[1]), torch.inference_mode(False), capture, mode:
            self._outputs = work(dict(self._inputs))

    def __call__(self, inputs: Inputs) -> Outputs:
        places = [one for value in self._inputs.values() for one in _tensors(value)]
        places += [place for _, place in self._draws]
        values = [one for name in self._inputs for one in _tensors(inputs[name])]
        values += [draw(inputs["rng"]) for draw, _ in self._draws]
        values = [value if value.is_cuda else value.pin_memory() for value in values]
        self._done.synchronize()  # the host prepares one call ahead and no further, so its clock stays true
        for place, value in zip(places, values, strict=True):
            place.copy_(value, non_blocking=True)
        self._graph.replay()
        self._done.record()
        return {name: output.clone() for name, output in self._outputs.items()}


class Graphs:
    """Runs work on a CUDA device, by a graph once its inputs have kept their shapes and plain values for a few calls.

    The work must never wait for the device or copy to it, and takes random tensors only from `drawn`.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._graphs: deque[tuple[Inputs, _Graph]] = deque(maxlen=_KEPT)
        self._recent: deque[Inputs] = deque(maxlen=_IN_A_ROW)

    def run(self, work: Work, inputs: Inputs) -> Outputs:
        """`inputs` holds tensors, modules with buffers, plain values, and the generator `rng` if the work draws."""
        kind = _kind(inputs)
        with _turn, torch.cuda.device(self._device):
            self._recent.append(kind)
            for known, graph in self._graphs:
                if known == kind:
                    return graph(inputs)
            if self._recent.count(kind) < _IN_A_ROW:
                return work(moved(inputs, self._device))
            graph = _Graph(work, inputs, self._device)
            self._graphs.append((kind, graph))
            return graph.first


def graphed[Method: Callable[..., Tensor]](method: Method) -> Method:
    """Marks a network's `method(rng, *arguments)` as one that generating may run by a CUDA graph."""
    graphs: WeakKeyDictionary[nn.Module, Graphs] = WeakKeyDictionary()

    @wraps(method)
    def call(network: nn.Module, rng: Generator, *arguments: Any) -> Tensor:
        weight = next(network.parameters())
        if not (weight.is_cuda and torch.is_inference_mode_enabled()) or _drawing.get():
            return method(network, rng, *arguments)
        inputs = {str(index): value for index, value in enumerate(arguments)}
        return graphs.setdefault(network, Graphs(weight.device)).run(
            lambda given: {"result": method(network, rng, *map(given.get, inputs))},
            inputs | {"rng": rng, "state": (weight.data_ptr(), network.training)},  # either needs a new graph
        )["result"]

    return cast(Method, call)
