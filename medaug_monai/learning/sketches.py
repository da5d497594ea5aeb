"""A picture as a few hundred bits that survive resizing, recompression and changes of tone."""

import hashlib
import math
from functools import cache, cached_property

import numpy as np
import torch
from scipy import ndimage
from skimage.color import rgb2yuv

from .tensors import local_mean, resized

SIDE, BITS = 64, 512
OUTLINE_SIDE = 16
_FAINT = 0.01  # of the value range: compression may turn the sign of weaker detail
_LEAST_SHOWN = 0.4
_LUMA = rgb2yuv(np.eye(3, dtype=np.float32))[:, 0]  # what JPEG keeps best


@cache
def directions() -> np.ndarray:
    """Random signs, shaped (pixels, bits)."""
    bits = np.frombuffer(hashlib.shake_128(b"medaug-monai").digest(BITS * SIDE**2 // 8), np.uint8)
    return np.unpackbits(bits).reshape(-1, BITS).astype(np.float32) * 2 - 1


class Bands:
    """A channel-first picture's fine and coarse detail, each levelled so that no strong edge outweighs the rest."""

    def __init__(self, image: np.ndarray) -> None:
        weights = _LUMA if len(image) == 3 else np.ones(len(image), np.float32)
        grey = torch.from_numpy(np.tensordot(weights, image.astype(np.float32), 1))
        self._grey = resized(grey[None, None], (SIDE, SIDE))
        self.aspect = round(math.log(grey.shape[0] / grey.shape[1]), 2)  # as a logarithm

    def _levelled(self, detail: np.ndarray) -> np.ndarray:
        return np.tanh(detail / max(_FAINT * np.ptp(self._grey.numpy()), np.median(np.abs(detail)), 1e-12))

    @cached_property
    def fine(self) -> np.ndarray:
        return self._levelled((self._grey - local_mean(self._grey, 1))[0, 0].numpy())

    @cached_property
    def coarse(self) -> np.ndarray:
        """Black counts for nothing, unless most is black: the corners of a turned picture would drown its shapes."""
        grey = self._grey[0, 0].numpy()
        shown = ndimage.minimum_filter(grey, 3) > grey.min() + _FAINT * np.ptp(grey)
        weights = np.where(shown | (shown.mean() < _LEAST_SHOWN), 1, 1e-3).astype(np.float32)
        blurred = (ndimage.gaussian_filter([grey * weights, weights], sigma, axes=(1, 2)) for sigma in (1.8, 3.6))
        near, far = (total / weight for total, weight in blurred)
        return self._levelled((near - far) * weights)

    def sketches(self) -> np.ndarray:
        """Signs of random sums of the fine detail: a row for the picture, then for its seven flips and turns."""
        views = [np.rot90(side, turns).ravel() for side in (self.fine, self.fine.T) for turns in range(4)]
        return np.packbits(np.stack(views) @ directions() > 0, axis=1)

    def marks(self) -> tuple[bytes, bytes]:
        """All that a gallery keeps of the picture: its sketch and its outline."""
        return self.sketches()[0].tobytes(), self._outline().tobytes()

    def _outline(self) -> np.ndarray:
        """Signs of the coarse detail, in 16 by 16 cells."""
        cell = SIDE // OUTLINE_SIDE
        return np.packbits(self.coarse.reshape(OUTLINE_SIDE, cell, OUTLINE_SIDE, cell).mean((1, 3)) > 0)
