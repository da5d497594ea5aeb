"""Finds the known picture that another one copies, from sketches alone, however it was flipped, turned or moved."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .sketches import BITS, OUTLINE_SIDE, SIDE, Bands, directions

_TURNS, _ZOOM, _REACH = 36, 0.13, 2  # the coarse search: angles, the step of log scale, and cells of shift
_CANDIDATES = 8
_REFINEMENTS = 3
_CHUNK = 256
_OWN_SHARE = 0.55  # a copy has this much of what typical pictures do not have in common
_MOST_IN_COMMON = 0.7


class Match(NamedTuple):
    number: int
    likeness: float  # the correlation of fine detail, as the sketch estimates it


def _coarse_poses(aspect: float) -> Tensor:
    """Rows of mirroring, angle, log scale, two shifts, and the known picture's log aspect: the same or transposed."""
    turns = np.arange(_TURNS) * 2 * math.pi / _TURNS
    rows = product((1, -1), turns, (0, -_ZOOM, _ZOOM), [0], [0], sorted({aspect, -aspect}))
    return torch.tensor(list(rows), dtype=torch.float32)


def _grids(poses: Tensor, aspect: float, side: int, margin: int) -> Tensor:
    """Bands are squeezed into a square, but a picture turns in its true proportions."""
    mirror, angle, zoom, *shifts, known_aspect = poses[:, :, None, None].unbind(1)
    places, stretch = (2 * torch.arange(-margin, side + margin) + 1) / side - 1, (known_aspect / 2).exp()
    down, across = (places[:, None] + shifts[0]) * stretch, (places + shifts[1]) * mirror / stretch
    cosine, sine, squeeze = zoom.exp() * angle.cos(), zoom.exp() * angle.sin(), math.exp(aspect / 2)
    return torch.stack([(cosine * across - sine * down) * squeeze, (sine * across + cosine * down) / squeeze], 3)


@lru_cache(maxsize=8)
def _coarse_search(aspect: float) -> tuple[Tensor, Tensor]:
    poses = _coarse_poses(aspect)
    return poses, _grids(poses, aspect, OUTLINE_SIDE, _REACH)


def _views(band: np.ndarray, grids: Tensor, margin: int) -> Tensor:
    """Each scaled to unit length within its margin."""
    source = torch.from_numpy(band)[None, None]
    views = functional.grid_sample(source, grids.flatten(0, 1)[None], align_corners=False).view(grids.shape[:3])
    end = views.shape[1] - margin
    return views / torch.linalg.vector_norm(views[:, margin:end, margin:end], dim=(1, 2), keepdim=True).clamp(min=1e-6)


def _signs(bits: np.ndarray) -> Tensor:
    return torch.from_numpy(np.unpackbits(bits, axis=1)).float() * 2 - 1


def _correlation(share_in_common: np.ndarray) -> np.ndarray:
    return np.cos(np.pi * (1 - share_in_common))


class Gallery:
    """Outlines propose pictures and poses, and sketches decide. Without outlines only flips and quarter turns count."""

    def __init__(self, sketches: Sequence[bytes], outlines: Sequence[bytes]) -> None:
        self._sketches = np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, BITS // 8)
        outline_bits = np.frombuffer(b"".join(outlines), np.uint8).reshape(-1, OUTLINE_SIDE**2 // 8)
        self._outlines = _signs(outline_bits).view(-1, 1, OUTLINE_SIDE, OUTLINE_SIDE)

    def _in_common(self, sketches: np.ndarray) -> np.ndarray:
        return 1 - np.bitwise_count(self._sketches[:, None] ^ sketches).sum(2) / BITS

    @cached_property
    def threshold(self) -> float:
        """The likeness of a copy. It is higher where all pictures look alike, as those from one camera do."""
        some = self._sketches[:: len(self._sketches) // 64 + 1]
        shares = self._in_common(some)
        typical = float(_correlation(np.median(shares[shares < 1]))) if (shares < 1).any() else 0
        return _OWN_SHARE + (1 - _OWN_SHARE) * min(max(typical, 0), _MOST_IN_COMMON)

    def nearest_in_place(self, bands: Bands) -> Match:
        """Flipped or turned by quarters, but not moved."""
        likeness = _correlation(self._in_common(bands.sketches()).max(1))
        return Match(int(likeness.argmax()), float(likeness.max()))

    @torch.inference_mode()
    def nearest(self, bands: Bands) -> Match:
        best = self.nearest_in_place(bands)
        if not len(self._outlines):
            return best
        numbers, poses = self._candidates(bands)
        signs = _signs(self._sketches[numbers.numpy()])
        views = _views(bands.fine, _grids(self._refined(bands, signs, poses), bands.aspect, SIDE, 0), 0).flatten(1)
        likeness = _correlation((views @ torch.from_numpy(directions()) * signs > 0).float().mean(1).numpy())
        return max(best, Match(int(numbers[likeness.argmax()]), float(likeness.max())), key=lambda one: one.likeness)

    def copied(self, image: np.ndarray) -> Match | None:
        match = self.nearest(Bands(image))
        return match if match.likeness >= self.threshold else None

    def _candidates(self, bands: Bands) -> tuple[Tensor, Tensor]:
        poses, grids = _coarse_search(bands.aspect)
        views, span = _views(bands.coarse, grids, _REACH), 2 * _REACH + 1
        windows = views.unfold(1, OUTLINE_SIDE, 1).unfold(2, OUTLINE_SIDE, 1).reshape(len(views), span**2, -1)
        outlines = self._outlines.flatten(1)
        scores = torch.cat([(windows @ part.T).amax(1) for part in outlines.split(_CHUNK)], 1)
        views_of, numbers = torch.unravel_index(scores.flatten().topk(_CANDIDATES).indices, scores.shape)
        shifts = (windows[views_of] * outlines[numbers, None]).sum(2).argmax(1)
        poses, cells = poses[views_of], torch.unravel_index(shifts, (span, span))
        poses[:, 3:5] = (torch.stack(cells, 1) - _REACH) * 2 / OUTLINE_SIDE
        return numbers, poses

    def _refined(self, bands: Bands, signs: Tensor, poses: Tensor) -> Tensor:
        """A sketch run backwards is mostly noise, but it correlates best with the right pose."""
        patterns, span = (signs @ torch.from_numpy(directions()).T).view(-1, 1, SIDE, SIDE), 2 * _REACH + 1
        steps = torch.zeros(5, 6)
        steps[1:, 1:3] = torch.tensor([[1, 0], [-1, 0], [0, 1], [0, -1]]) * torch.tensor([2 * math.pi / _TURNS, _ZOOM])
        for refinement in range(_REFINEMENTS):
            tried = poses + steps[:, None] * 0.35 * 0.65**refinement
            grids = _grids(tried.flatten(0, 1), bands.aspect, SIDE, _REACH)
            views = _views(bands.fine, grids, _REACH).unflatten(0, tried.shape[:2])
            scores = functional.conv2d(views, patterns, groups=len(poses)).transpose(0, 1).flatten(1)
            step, *pixels = torch.unravel_index(scores.argmax(1), (len(steps), span, span))
            poses = tried[step, range(len(poses))]
            poses[:, 3:5] += (torch.stack(pixels, 1) - _REACH) * 2 / SIDE
        return poses
