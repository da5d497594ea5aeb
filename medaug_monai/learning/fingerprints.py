"""What a bundle remembers of its training images, to refuse them as test images. Neither can be turned back."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch

from ..files.cases import Case
from .form import without_repeated_channels
from .pictures import Original, each
from .settings import Settings
from .tensors import local_mean, resized

_SIDE, _BITS = 64, 512
_SAME_BITS = 0.9  # unrelated images share about half, and frames of one ultrasound recording about 0.8
_FAINT = 0.01  # of the value range: compression may turn the sign of weaker detail
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # what JPEG keeps best
_GROUP_ROUNDS = 20_000  # a group may be a patient's number, which must be slow to guess


@cache
def _directions() -> np.ndarray:
    bits = np.frombuffer(hashlib.shake_128(b"medaug-monai").digest(_BITS * _SIDE**2 // 8), np.uint8)
    return np.unpackbits(bits).reshape(-1, _BITS).astype(np.float32) * 2 - 1


def content_hash(image: np.ndarray) -> str:
    """Of the values, whatever file held them."""
    values = np.ascontiguousarray(without_repeated_channels(image), np.float32)
    return hashlib.sha256(repr(values.shape).encode() + values.tobytes()).hexdigest()


def sketches(image: np.ndarray) -> np.ndarray:
    """Bits that survive resizing and recompression: one row for the image, then for its seven flips and turns."""
    weights = _LUMA if len(image) == 3 else np.ones(len(image), np.float32)
    grey = resized(torch.from_numpy(np.tensordot(weights, image.astype(np.float32), 1))[None, None], (_SIDE, _SIDE))
    detail = (grey - local_mean(grey, 1))[0, 0].numpy()
    detail = np.tanh(detail / max(_FAINT * np.ptp(grey.numpy()), np.median(np.abs(detail)), 1e-12))
    views = [np.rot90(side, turns).ravel() for side in (detail, detail.T) for turns in range(4)]
    return np.packbits(np.stack(views) @ _directions() > 0, axis=1)


def _group_hash(group: Any, salt: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", str(group).strip().encode(), salt.encode(), _GROUP_ROUNDS).hex()


class Fingerprints(Settings):
    hashes: tuple[str, ...]
    sketches: tuple[str, ...]
    groups: tuple[str, ...]

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Fingerprints":
        found = each(lambda one: (content_hash(one.image), sketches(one.image)[0].tobytes().hex()), cases)
        hashes, sketched = zip(*found, strict=True)
        groups = {str(case.group) for case in cases if case.group is not None}
        return cls(hashes=hashes, sketches=sketched, groups=tuple(sorted(_group_hash(g, hashes[0]) for g in groups)))

    @cached_property
    def _bits(self) -> np.ndarray:
        return np.frombuffer(bytes.fromhex("".join(self.sketches)), np.uint8).reshape(-1, 1, _BITS // 8)

    def likeness(self, image: np.ndarray) -> float:
        """The share of sketch bits in common with the nearest image."""
        return 1 - int(np.bitwise_count(self._bits ^ sketches(image)).sum(2).min()) / _BITS

    def overlap(self, original: Original) -> str | None:
        """How the case is among these, if it is."""
        group = original.case.group
        if content_hash(original.image) in self.hashes:
            return "is an image"
        if self.likeness(original.image) >= _SAME_BITS:
            return "is a resaved, flipped or turned copy of an image"
        if group is not None and self.groups and _group_hash(group, self.hashes[0]) in self.groups:
            return f"is in the group {group!r}"
        return None
