import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from medaug_monai import Grid, Params, Plan, kernel

from ..arguments import ShareRange
from ..intrinsics import copy_run
from .rearranging import Rearranging


@dataclass(eq=False, kw_only=True)
class RandPatchShuffled(Rearranging):
    """Cuts the sample into equal tiles, and lets some of them trade places. Labels move with their tiles.

    It cannot be inverted, so keep it out of test-time augmentation.

    Args:
        tiles: Their number along each axis. The voxels that are left over at the far ends stay.
        share: The share of the tiles that moves.
    """

    tiles: Annotated[int, Field(ge=1, le=32)] = 4
    share: ShareRange = (0.1, 0.5)

    example: ClassVar = {"share": (0.3, 0.6)}
    neutral: ClassVar = {"share": 0}

    def _counts(self, grid: Grid) -> list[int]:
        return [min(self.tiles, size) for size in grid.shape]

    def sample(self, rng: Generator, grid: Grid) -> Params:
        total = math.prod(self._counts(grid))
        return {"cycle": rng.permutation(total)[: round(total * rng.uniform(*self.share))].tolist()}

    def contribute(self, plan: Plan, params: Params) -> None:
        """Each tile of the cycle is replaced by the one before it."""
        self.prepare(plan)
        if len(params["cycle"]) < 2:
            return
        counts, cycle = (1, *self._counts(plan.grid))[-3:], params["cycle"]
        sources = np.arange(math.prod(counts))
        sources[cycle] = sources[cycle[-1:] + cycle[:-1]]
        for layer in plan.layers:
            values = np.ascontiguousarray(layer.on_host())
            result, shape = np.empty_like(values), (len(values), *(1, *values.shape[1:])[-3:])
            _shuffle(values.ravel().view(np.uint8), shape, counts, sources, result.ravel().view(np.uint8))
            layer.put(result, copy=False)


@kernel
def _shuffle(values: np.ndarray, shape: Any, counts: Any, sources: np.ndarray, result: np.ndarray) -> None:
    """Writes each byte once, and in order. `sources` holds the number of the tile that each tile comes from."""
    channels, depth, height, width = shape
    planes, rows, row = depth // counts[0], height // counts[1], values.size // (channels * depth * height)
    run, moves = width // counts[2] * (row // width), np.empty(sources.size, np.int64)
    corners = np.empty(sources.size, np.int64)
    for tile in range(sources.size):
        z, y, x = tile // (counts[1] * counts[2]), tile // counts[2] % counts[1], tile % counts[2]
        corners[tile] = (z * planes * height + y * rows) * row + x * run
    for tile in range(sources.size):
        moves[tile] = corners[sources[tile]] - corners[tile]
    to = 0
    for _ in range(channels):
        for z in range(depth):
            for y in range(height):
                end, down, across = to + row, z // planes, y // rows
                if down < counts[0] and across < counts[1]:
                    first = (down * counts[1] + across) * counts[2]
                    for tile in range(first, first + counts[2]):
                        copy_run(values, to + moves[tile], result, to, run)
                        to += run
                if to < end:
                    copy_run(values, to, result, to, end - to)
                to = end
