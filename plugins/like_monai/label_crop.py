from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat, PositiveInt

from medaug_monai import (
    Crop,
    Geometric,
    Grid,
    InputError,
    Move,
    Params,
    Plan,
    Probability,
    SampleCount,
    Step,
    is_foreground,
)

from .arguments import Listed, Sizes, shape_for


@dataclass(eq=False, kw_only=True)
class RandMonaiLabelCropd(Geometric):
    """Crops about a random voxel of a drawn class, as `RandCropByPosNegLabeld` and `RandCropByLabelClassesd` do.

    A class that the sample lacks is passed over.

    Args:
        size: One number, or one for each axis. -1 keeps the whole axis.
        label: The key of the label map.
        ratios: Each class's relative chance; without `by_class`, of background and foreground. By default equal.
        by_class: Whether the classes are the label's values, or its channels if it has several.
        classes: With `by_class`, how many a label of one channel has.
        image: The key of an image that must be above `threshold` at the centre. It does not bind the foreground.
        threshold: In the image's own values.
        index_keys: Keys with flat indices to draw from instead: the background's and the foreground's, or one list.
        allow_smaller: Whether a short axis stays short, instead of being an error.
        count: With a number, a call returns a list of so many crops.
    """

    size: Sizes
    label: str = "label"
    ratios: tuple[NonNegativeFloat, ...] | None = None
    by_class: bool = False
    classes: PositiveInt | None = None
    image: str | None = None
    threshold: float = 0.0
    index_keys: Annotated[tuple[str, ...], Listed] = ()
    allow_smaller: bool = False
    count: SampleCount = None
    prob: Probability = 1.0

    example: ClassVar = {"size": 24}
    neutral: ClassVar = {"size": -1}

    @property
    def sample_count(self) -> int | None:
        return self.count

    def _listed(self, plan: Plan) -> Any:
        """Each class's flat indices, if the sample brings them."""
        listed = [plan.others.get(key) for key in self.index_keys]
        if not listed or any(indices is None for indices in listed):
            return None
        return listed[0] if self.by_class else listed

    def _ratios(self, plan: Plan) -> np.ndarray:
        channels = next((layer.channels for layer in plan.layers if layer.name == self.label), 1)
        classes = len(self._listed(plan) or ()) or (2 if not self.by_class else channels if channels > 1 else None)
        if not (classes := classes or self.classes):
            raise InputError(f"classes: {self.label!r} has one channel, so say how many classes it holds")
        if self.ratios is not None and len(self.ratios) != classes:
            raise InputError(f"ratios: expected one for each of {classes} classes, not {self.ratios}")
        return np.array(self.ratios or [1.0] * classes)

    def _voxel(self, rng: Generator, plan: Plan, number: int) -> np.ndarray | None:
        if (listed := self._listed(plan)) is not None:
            if not len(indices := listed[number]):
                return None
            return np.array(np.unravel_index(int(indices[rng.integers(len(indices))]), plan.grid.shape))

        def wanted(label: Any, image: Any = None) -> Any:
            if self.by_class:
                mask = label[number] != 0 if len(label) > 1 else label[0] == number
            else:
                mask = is_foreground(label) == bool(number)
            return mask if image is None else mask & (image > self.threshold).any(0)

        images = [self.image] if self.image is not None and (self.by_class or not number) else []
        return plan.random_voxel(rng, [self.label, *images], wanted)

    def _centre(self, rng: Generator, plan: Plan) -> np.ndarray:
        ratios = self._ratios(plan)
        # Exponential clocks put the classes in the order of drawing them by their ratios, without replacement.
        for number in np.argsort(rng.exponential(size=len(ratios)) / (ratios + 1e-300)).tolist():
            if (ratios[number] or not self.by_class) and (voxel := self._voxel(rng, plan, number)) is not None:
                return voxel
        raise InputError(f"{self.label!r} has no voxel of any wanted class to centre a crop on")

    def draw(self, rng: Generator, plan: Plan) -> Iterator[tuple[Step, Params]]:
        if rng.random() >= self.prob:
            return
        whole, asked = plan.grid.shape, shape_for(self.size, plan.grid)
        shape = np.minimum(asked, whole)
        if shape.tolist() != asked and not self.allow_smaller:
            raise InputError(f"size: a crop of {tuple(asked)} is larger than the image, {whole}; pad it first")
        start = (self._centre(rng, plan) - shape // 2).clip(0, whole - shape)
        yield self, {"start": start.tolist(), "shape": shape.tolist()}

    def moves(self, grid: Grid, start: list[int], shape: list[int]) -> list[Move]:
        return [Crop(tuple(start), tuple(shape))]
