from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from medaug_monai import Grid, InputError, Layer, Params, Plan

from ..arguments import CountRange, ShareRange, draw_many, draw_whole
from ..base import Artefact


@dataclass(eq=False, kw_only=True)
class RandDropoutd(Artefact):
    """Hides random boxes of the image under `fill`, which is by default its minimum: coarse dropout, or cutout.

    Args:
        count: The number of boxes.
        size: Each side of a box, as a share of the image's.
        labels_in_boxes: `keep` leaves them true to the hidden anatomy, which the model must then infer. `fill` sets
            them to `label_fill`, such as a value that your loss ignores. Choose that if a box could hide a lesion.
    """

    count: CountRange = (1, 5)
    size: ShareRange = (0.05, 0.15)
    labels_in_boxes: Literal["keep", "fill"] = "keep"

    example: ClassVar = {"count": (4, 8), "size": (0.1, 0.2)}
    neutral: ClassVar = {"count": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        count, shape = draw_whole(rng, self.count), np.array(grid.shape)
        sides = np.ceil(draw_many(rng, self.size, (count, grid.ndim)) * shape).astype(int)
        starts = rng.integers(shape - sides + 1)
        return {"starts": starts.tolist(), "stops": (starts + sides).tolist()}

    def contribute(self, plan: Plan, params: Params) -> None:
        boxes = [
            tuple(map(slice, *corners, strict=False)) for corners in zip(params["starts"], params["stops"], strict=True)
        ]
        fills = [(layer, layer.extremes[0] if self.fill is None else self.fill) for layer in self.layers(plan)]
        if self.labels_in_boxes == "fill":
            fills += [(layer, self.label_fill or 0) for layer in plan.layers if layer.is_label]
        for layer, fill in fills if boxes else ():
            if layer.grid.shape != plan.grid.shape:
                raise InputError(
                    f"dropout needs one grid, but {layer.name!r} is {layer.grid.shape}, not {plan.grid.shape}"
                )
            values, fill = layer.on_host().copy(), _storable(fill, layer)
            for box in boxes:
                values[:, *box] = fill
            layer.put(values, copy=False)


def _storable(fill: float, layer: Layer) -> float:
    if layer.dtype.kind == "f":
        return fill
    least, most = (0, 1) if layer.dtype.kind == "b" else (np.iinfo(layer.dtype).min, np.iinfo(layer.dtype).max)
    stored = min(max(round(fill), least), most)
    if layer.is_label and stored != fill:
        raise InputError(f"label_fill: {fill:g} does not fit {layer.name!r}, whose dtype is {layer.dtype}")
    return stored
