"""The base of every transform."""

import copy
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from monai.data import MetaTensor, get_track_meta
from monai.transforms import InvertibleTransform, LazyTrait, MapTransform, Randomizable
from monai.utils import ImageMetaKey
from numpy.random import Generator

from ..errors import InputError
from ..kernels import cpu
from ..plan.grid import Grid, Units
from ..plan.planner import Plan
from . import records, running, seeding
from .arguments import Keys, Probability, ValueRange, argument_types, convert_arguments
from .marks import NO_MARKS, Marks
from .roles import Key, find_labels
from .values import present_keys

Params = dict[str, Any]

_INHERITED = ("units", "fill", "label_fill", "value_range", "clip")
OUTERMOST_ONLY = ("record_key", "point_keys", "box_keys", "box_label_keys")
_NOT_RECORDED = frozenset({"keys", "prob", "label_keys", "allow_missing_keys", *OUTERMOST_ONLY})


@cache
def _recorded_names(cls: type) -> list[str]:
    return [name for name in argument_types(cls) if name not in _NOT_RECORDED]


@dataclass(eq=False)
class Step(Randomizable, MapTransform, InvertibleTransform, LazyTrait):
    """A random dictionary transform that draws plain parameters, then describes their effect.

    Nothing from a call is kept on the instance, so threads can share it. Subclass `Geometric`, `Pointwise` or `Filter`.

    Args:
        keys: The images and labels to transform together. A step inside `Augmentd` needs none.
        prob: The chance that it acts on a sample.
        label_keys: The keys that hold label maps. By default, those containing `label`, `mask` or `seg`.
        point_keys: The keys that hold points, as voxel indices shaped (N, axes) or (C, N, axes).
        box_keys: The keys that hold boxes, shaped (N, 2 * axes) in MONAI's standard mode. They are cut to the image.
        box_label_keys: The keys with an entry for each box. If given, even empty, lost boxes are dropped with theirs.
        allow_missing_keys: Whether a sample may lack some of the keys.
        record_key: Where in the sample to put the JSON record that `replay` and `invert` take.
        units: What lengths are in: `voxels` of the finest axis (the default), `mm`, or `fraction` of the longest side.
        fill: The value outside the image. By default its minimum, which is air in CT.
        label_fill: The label outside the image. By default 0.
        value_range: What intensity amounts are fractions of. By default 0 to 255 for uint8, else the image's own range.
        clip: Whether to keep each intensity step's result within the value range. Integers always saturate.
    """

    keys: Keys = ()
    _: KW_ONLY
    prob: Probability = 0.5
    label_keys: Keys = None
    point_keys: Keys = None
    box_keys: Keys = None
    box_label_keys: Keys = None
    allow_missing_keys: bool = False
    record_key: str | None = None
    units: Units | None = None
    fill: float | None = None
    label_fill: float | None = None
    value_range: ValueRange = None
    clip: bool | None = None

    example: ClassVar[Params] = {}  # arguments that show the effect, for the gallery and `check_transform`
    neutral: ClassVar[Params | None] = None  # arguments for zero strength, which must return the input exactly
    replaces_labels: ClassVar[bool] = False  # whether it brings new anatomy
    ndims: ClassVar[tuple[int, ...]] = (2, 3)  # the numbers of spatial axes that it takes
    example_images: ClassVar[tuple[str, ...]] = ()  # the keys that `example` needs beside `image` and `label`
    _crops_are_views: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        records.remember_class(cls)

    def __post_init__(self) -> None:
        convert_arguments(self)
        self.keys = self.keys or ()
        self.check()
        self._check_marks()
        self.labels = find_labels(self.keys, self.label_keys)
        self.set_random_state()
        self._rank = 0
        cpu.statistics(np.zeros(1, np.float32))  # starts Numba now, or each forked worker would, every epoch

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is not in the process group, so it learns its rank from the pickle.
        return {**super().__getstate__(), "_rank": seeding.distributed_rank(self._rank)}

    def check(self) -> None:
        """Raises InputError for arguments that are wrong together. Each is already valid alone."""

    @property
    def marks(self) -> Marks:
        if self.point_keys is self.box_keys is self.box_label_keys is None:
            return NO_MARKS
        return Marks(self.point_keys or (), self.box_keys or (), self.box_label_keys)

    def _check_marks(self) -> None:
        named = [*self.keys, *self.marks.keys]
        if twice := [key for key in named if named.count(key) > 1]:
            raise InputError(f"{twice[0]!r} can be in only one of keys, point_keys, box_keys and box_label_keys")
        if self.box_label_keys and len(self.marks.boxes) != 1:
            raise InputError("box_label_keys: they belong to one set of boxes, so give exactly one key in box_keys")
        if self.marks.keys and (new := [type(step).__name__ for step in self.leaves if step.replaces_labels]):
            raise InputError(f"{new[0]} brings new anatomy, which points and boxes cannot follow")

    @property
    def leaves(self) -> list[Step]:
        """The steps that can fire: itself, or all those inside it."""
        return [self]

    def sample(self, rng: Generator, grid: Grid) -> Params:
        """Draws all that is random, as JSON values. A whole random field is drawn as its seed."""
        return {}

    def draw(self, rng: Generator, plan: Plan) -> Iterator[tuple[Step, Params]]:
        """Yields each step that fires, with its parameters. Each is in `plan` before the next is drawn."""
        if rng.random() < self.prob:
            yield self, self.sample(rng, plan.grid)

    def contribute(self, plan: Plan, params: Params) -> None:
        """Adds the effect of drawn parameters to the plan."""
        raise NotImplementedError

    @property
    def is_geometric(self) -> bool:
        return False

    @property
    def sample_count(self) -> int | None:
        """With a number, a call returns a list of so many samples, each drawn anew."""
        return None

    def recorded_arguments(self) -> Params:
        values = vars(self)
        return {name: values[name] for name in _recorded_names(type(self)) if values[name] is not None}

    def inside(self, parent: Step) -> Self:
        """A copy that takes from `parent` the keys and settings that it does not have itself."""
        step = copy.copy(self)
        step.keys = self.keys or parent.keys
        for name in _INHERITED:
            if getattr(step, name) is None:
                setattr(step, name, getattr(parent, name))
        return step

    def set_random_state(self, seed: int | None = None, state: np.random.RandomState | None = None) -> Self:
        super().set_random_state(seeding.initial_seed() if seed is None and state is None else seed, state)
        return self

    def randomize(self, data: Any = None) -> None:
        """Does nothing: every call draws for itself."""

    @property  # type: ignore[misc]
    def lazy(self) -> bool:
        """True, so that a lazy `Compose` hands over its pending operations. None are ever left pending."""
        return True

    @property
    def requires_current_data(self) -> bool:
        return False

    def __call__(self, data: Mapping[Any, Any], lazy: bool | None = None) -> Any:
        rng = seeding.generator_for_call(self.R, seeding.distributed_rank(self._rank))
        if (count := self.sample_count) is None:
            return self.apply(data, rng)
        samples = [self.apply(data, rng) for _ in range(count)]
        for index, sample in enumerate(samples):
            for key in self.keys:
                if isinstance(sample.get(key), MetaTensor):
                    sample[key].meta[ImageMetaKey.PATCH_INDEX] = index  # SaveImaged puts it in the file's name
        return samples

    def keys_in(self, data: Mapping[Any, Any]) -> list[Key]:
        if not self.keys:
            raise InputError(f"{type(self).__name__} needs keys, unless it is a step of Augmentd")
        if marked := self.marks.keys:
            present_keys(data, marked, self.allow_missing_keys)
        return present_keys(data, self.keys, self.allow_missing_keys)

    def apply(self, data: Mapping[Any, Any], rng: Generator) -> dict[Hashable, Any]:
        """One sample, as a call gives it, with all randomness taken from `rng`."""
        keys = self.keys_in(data)
        if not keys:
            return dict(data)
        run = running.Run.of(type(self).__name__, data, keys, self.labels, self.is_geometric)
        run.plan.allows_views = self._crops_are_views
        for step, params in self.draw(rng, run.plan):
            run.add(step, params)
        result, record = run.finish(self.marks, get_track_meta() and self.tracing)
        if self.record_key is not None:
            result[self.record_key] = record
        return result

    def inverse(self, data: Mapping[Any, Any]) -> dict[Hashable, Any]:
        """Undoes the geometry, from the history alone. Intensity changes stay."""
        return running.undo_latest(data, present_keys(data, self.keys, self.allow_missing_keys), type(self).__name__)
