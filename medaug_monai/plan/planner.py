"""Takes one sample's effects in order, and puts each off for as long as the order's meaning allows."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels import Array
from .foreground import foreground_voxels, voxels_where
from .grid import Grid
from .layer import Layer, Viewing
from .moves import Motion, Move
from .route import Edges, Route

_FOREGROUND_TRIES = 16  # earlier moves may have pushed a labelled voxel out of view
_PROBES = 64, 2048, 32768  # each round of them takes far less than the one read of the whole label that follows
_UNSET = None, None, None, None


class Plan:
    """Neighbouring moves become one resample of every layer. The layers fuse their own point-wise operations."""

    def __init__(self, layers: Sequence[Layer], grid: Grid, nearest: bool = False) -> None:
        self.layers, self._nearest = layers, nearest
        self.grid = grid  # as the steps so far leave it
        self.origin = np.zeros(grid.ndim)  # where crops have put the first voxel
        self.swapped = False  # whether any label values have traded places
        self.others: dict[Any, Any] = {}  # what the sample holds beside the layers
        self.originals: dict[str, np.ndarray | None] = {}  # images as a generator found them; None once they have moved
        self.allows_views = False  # whether a plain crop may share its input's memory
        self.routes: list[Route] = []  # those that the layers have followed
        self._route = Route(grid)
        self._images = [layer for layer in layers if not layer.is_label]
        self._has_leads = any(layer.lead is not None for layer in layers)
        self._manner: tuple[Any, ...] = _UNSET  # how to resample, as in `move`

    def move(
        self,
        moves: Iterable[Move],
        fill: float | None = None,
        label_fill: float | None = None,
        edges: Edges | None = None,
        nearest: Collection[str] | None = None,
    ) -> None:
        """`nearest` names images that are not to be interpolated. None leaves a choice to the neighbouring moves."""
        manner = fill, label_fill, edges, nearest
        if manner != _UNSET:
            if any(None not in pair and pair[0] != pair[1] for pair in zip(self._manner, manner, strict=True)):
                self.settle()  # one resample has one padding and one interpolation
            self._manner = tuple(old if new is None else new for old, new in zip(self._manner, manner, strict=True))
        if self.originals:
            self.originals = dict.fromkeys(self.originals)
        for move in moves:
            self._route.add(move)
        self.grid = self._route.grid

    def settle(self, is_last: bool = False) -> None:
        """Resamples all layers together, so that what leaves the grid is lost to image and label alike."""
        (fill, label_fill, edges, nearest), self._manner = self._manner, _UNSET
        route = self._route
        if not (route.moves or self._has_leads):
            return
        route.edges, self._has_leads = edges or "fill", False
        for layer in self.layers:
            if route.moves or layer.lead is not None:
                padding = (label_fill or 0) if layer.is_label else fill
                is_nearest = self._nearest or layer.name in (nearest or ())
                view: Viewing = "for good" if is_last or layer.is_label else "for now"
                own_route = route if route.moves else Route(layer.grid)
                layer.follow(own_route, padding, is_nearest, view if self.allows_views else None)
        if route.moves:
            self.origin = self.origin + route.origin
            self.swapped |= bool(route.swaps)
            self.routes.append(route)
            self._route = Route(self.grid)

    def images(self) -> list[Layer]:
        """The layers that intensity steps act on, with all geometry so far applied."""
        self.settle()
        return self._images.copy()

    def foreground_point(self, rng: np.random.Generator) -> np.ndarray | None:
        """A random labelled voxel of the first label map, as an index of `grid`. None if there is none."""
        label = next((layer for layer in self.layers if layer.is_label), None)
        if label is None:
            raise InputError("foreground: the sample has no label to find it in")
        for voxel in foreground_voxels(label.array, rng, _FOREGROUND_TRIES):
            point = self._route.carry(voxel if label.lead is None else Motion(label.lead).carry(voxel))
            if point is not None:
                return point
        return None

    def random_voxel(
        self, rng: np.random.Generator, names: Sequence[str], wanted: Callable[..., Array]
    ) -> np.ndarray | None:
        """An index of `grid`, uniform over the voxels that are `wanted`. None if there is none.

        `wanted` gets some voxels of each of the named layers, channels first, and returns a mask without channels.
        """
        self.settle()
        arrays = {layer.name: layer.array for layer in self.layers}
        if missing := [name for name in names if name not in arrays]:
            raise InputError(f"the sample has no {missing[0]!r} among the keys to find a voxel in")
        return next(voxels_where([arrays[name] for name in names], wanted, rng, 1, _PROBES), None)
