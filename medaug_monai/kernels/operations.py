"""What the primitives can be asked to do, as plain values that both backends understand."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched, chain
from operator import mul
from typing import Literal, NamedTuple

import numpy as np

from ..errors import InputError

MOST_VOXELS = 2**31 - 1  # in one channel: offsets are 32-bit, which doubles the vector width
BOUNDLESS = 1e30  # a margin with which the edge repeats outwards for ever
_LARGEST_SIGMA = 10_000
_IDENTITY_ROWS = [np.eye(axes, axes + 1).tolist() for axes in range(4)]

NoiseKind = Literal["gaussian", "poisson", "salt_and_pepper", "speckle", "rician"]


class Statistics(NamedTuple):
    """Of an array's finite values; all zero where it has none."""

    minimum: float
    maximum: float
    mean: float


class Moments(NamedTuple):
    """For each channel: how many values were counted, their mean and their variance."""

    counts: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def from_sums(cls, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> Moments:
        means = sums / np.maximum(counts, 1)
        variances = squares / np.maximum(counts, 1) - means**2
        return cls(counts, means, np.where(variances < 1e-13 * means**2, 0, variances))  # rounding, in a constant

    def pooled(self) -> Moments:
        """The same over all channels together, repeated for each."""
        parts = self.counts, self.counts * self.means, self.counts * (self.variances + self.means**2)
        return self.from_sums(*(np.full(len(part), part.sum()) for part in parts))


@dataclass(frozen=True)
class Linear:
    """`x * scale + offset`."""

    scale: float = 1.0
    offset: float = 0.0

    @property
    def is_identity(self) -> bool:
        return self.scale == 1 and self.offset == 0


@dataclass(frozen=True)
class ChannelLinear:
    """`x * scales[channel] + offsets[channel]`. With `keep_zeros`, values of 0 stay 0."""

    scales: Sequence[float]
    offsets: Sequence[float]
    keep_zeros: bool = False

    @property
    def is_identity(self) -> bool:
        return all(scale == 1 for scale in self.scales) and not any(self.offsets)


@dataclass(frozen=True)
class Power:
    """`low + span * ((x - low) / span) ** exponent`. Values below `low` stay as they are."""

    exponent: float
    low: float
    span: float

    @property
    def is_identity(self) -> bool:
        return self.exponent == 1 or self.span == 0


@dataclass(frozen=True)
class Clip:
    """Keeps values between `low` and `high`; `whole` also rounds them."""

    low: float
    high: float
    whole: bool = False
    is_identity = False


@dataclass(frozen=True)
class Noise:
    """Random values that depend on `seed`, `stream` and the voxel's index alone, so any order of work agrees.

    `strength` is a standard deviation as a fraction of `span`, or for salt and pepper the share of voxels hit.
    The signal, which the other kinds depend on, is the height above `low`.
    """

    kind: NoiseKind
    strength: float
    low: float
    span: float
    seed: int
    stream: int = 0
    per_channel: bool = True

    @property
    def is_identity(self) -> bool:
        return self.strength == 0 or self.span == 0

    def hash_keys(self, channels: int) -> np.ndarray:
        """Four 32-bit words for each channel: two independent fields, two words each."""
        words = np.random.SeedSequence([self.seed, self.stream]).generate_state(4 * channels).reshape(channels, 4)
        return words if self.per_channel else words[[0] * channels]


@dataclass(frozen=True)
class HueSaturation:
    """Turns the HSV hue of three channels by `degrees` and scales their saturation. `low` is black."""

    degrees: float
    factor: float
    low: float

    @property
    def is_identity(self) -> bool:
        return self.degrees % 360 == 0 and self.factor == 1


@dataclass(frozen=True)
class Function:
    """Any NumPy function of single voxels. It gets floats shaped (channels, voxels), a block at a time."""

    function: Callable[[np.ndarray], np.ndarray]
    is_identity = False


@dataclass(frozen=True)
class Curve(Function):
    """A function whose every result depends on one value and its channel alone, so that bytes go through a table."""


PointOperation = Linear | ChannelLinear | Power | Clip | Noise | HueSaturation | Function


def _gaussian_taps(sigma: float) -> np.ndarray:
    tail = [math.exp(-0.5 * (distance / sigma) ** 2) for distance in range(1, int(4 * sigma + 0.5) + 1)]
    total = 1 + 2 * sum(tail)
    return np.array([weight / total for weight in tail])


@dataclass(frozen=True)
class Separable:
    """`x + mix * (smoothed - x)`, with edge voxels repeated outwards: 1 blurs, and below 0 sharpens.

    `taps[axis]` holds the weights at distances 1, 2, ... on either side. The centre takes what is left of 1.
    """

    taps: tuple[np.ndarray, ...]
    mix: float = 1.0

    @classmethod
    def gaussian(cls, sigmas: np.ndarray, mix: float = 1.0) -> Separable:
        """One standard deviation per axis, in voxels, cut off at four of them."""
        sigmas = np.asarray(sigmas).tolist()
        if max(sigmas) > _LARGEST_SIGMA:
            raise InputError(f"a sigma or radius of {max(sigmas):g} voxels is past the limit of {_LARGEST_SIGMA:,}")
        taps = {sigma: _gaussian_taps(sigma) for sigma in set(sigmas)}
        return cls(tuple(map(taps.__getitem__, sigmas)), mix)

    @property
    def is_identity(self) -> bool:
        return self.mix == 0 or not any(map(len, self.taps))

    def taps_within(self, shape: tuple[int, ...]) -> list[np.ndarray]:
        """The same filter with no tap longer than its axis: those all land on the edges, so they merge."""
        return [
            taps if len(taps) < size else np.append(taps[: size - 1], taps[size - 1 :].sum())
            for taps, size in zip(self.taps, shape, strict=True)
        ]


@dataclass
class Sampling:
    """Where each output voxel reads: source index = `matrix` @ (output index, 1) + offset.

    `offsets` is shaped (axes, *lattice), with a node every `steps` output voxels and linear interpolation between.
    The last axis has a node at every voxel. A point is outside when it is over `margin` past the outermost voxel
    centres; nearer than that it reads the edge. The default is ITK's rule. With `reflects`, the image repeats
    mirrored beyond its edges, so that no point is outside.

    It `is_whole` if it reads only at voxel centres. If it is made of flips, quarter turns, shifts and crops alone,
    `ways` gives each output axis's source axis, its direction, and the first index read. Treat it as read-only.
    """

    matrix: np.ndarray
    shape: tuple[int, ...]
    offsets: np.ndarray | None = None
    steps: tuple[float, ...] = ()
    margin: np.ndarray | float = 0.5
    reflects: bool = False

    def __post_init__(self) -> None:
        # Plain lists: on a dozen numbers, NumPy's overhead is all of the time.
        rows = self._rows = self.matrix.tolist()
        numbers = list(chain.from_iterable(rows))
        self.is_finite = sum(map(abs, numbers)) < 1e15 and (self.offsets is None or math.isfinite(self.offsets.sum()))
        self.is_whole = self.offsets is None and all(number.is_integer() for number in numbers)
        is_bounded = (self.margin if isinstance(self.margin, float) else np.max(self.margin)) < 1
        self.ways = _ways(tuple(numbers), len(rows)) if self.is_whole and is_bounded and not self.reflects else None

    def keeps(self, shape: tuple[int, ...]) -> bool:
        """Whether it would give an array of `shape` back unchanged."""
        return self.is_whole and self.shape == shape and self._rows == _IDENTITY_ROWS[len(shape)]

    def slices(self, shape: tuple[int, ...]) -> list[slice] | None:
        """What it cuts out of an array of `shape`, if it only crops and flips."""
        if not self.is_whole:
            return None
        cuts = []
        for axis, (*slopes, first) in enumerate(self.matrix.astype(int).tolist()):
            step = slopes[axis]
            last = first + step * (self.shape[axis] - 1)
            if not (abs(step) == sum(map(abs, slopes)) == 1 and 0 <= first < shape[axis] and 0 <= last < shape[axis]):
                return None
            cuts.append(slice(first, last + step if last + step >= 0 else None, step))
        return cuts

    def may_leave(self, shape: tuple[int, ...]) -> bool:
        """False if it certainly reads only inside `shape`, or has no outside."""
        if isinstance(self.margin, float) and self.margin >= BOUNDLESS:
            return False
        lasts = [length - 1 for length in self.shape]
        slack = 0 if self.offsets is None else max(self.offsets.max(), -self.offsets.min())
        for (*slopes, origin), size in zip(self._rows, shape, strict=True):
            reaches = list(map(mul, slopes, lasts, strict=True))
            middle, half = origin + sum(reaches) / 2, sum(map(abs, reaches)) / 2 + slack
            if middle - half < -0.25 or middle + half > size - 0.75:
                return True
        return False


@lru_cache(maxsize=256)
def _ways(numbers: tuple[float, ...], axes: int) -> list[tuple[int, int, int]] | None:
    rows = [list(map(int, row)) for row in batched(numbers, len(numbers) // axes, strict=True)]
    if not is_axis_permutation([row[:-1] for row in rows]):
        return None
    return [(index, row[axis], row[-1]) for axis in range(axes) for index, row in enumerate(rows) if row[axis]]


def is_axis_permutation(linear: Sequence[Sequence[float]]) -> bool:
    """Whether a square matrix only reorders and reverses axes."""
    rows = [list(map(abs, row)) for row in linear]
    unit = [0.0] * (len(rows) - 1) + [1.0]
    return all(sorted(row) == unit for row in rows) and len({row.index(1) for row in rows}) == len(rows)
