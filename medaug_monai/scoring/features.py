"""From pictures to the feature vectors that the distances compare."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..learning.runtime import Runtime
from ..learning.tensors import resized
from .dinov2 import SIDE, Dinov2

BATCH = 16


class Features:
    """Pictures are (channels, x, y) from 0 to 1. Each is first shrunk to `side`, so that sets of two sizes meet."""

    def __init__(self, network: Callable[[Tensor], Tensor], network_side: int, side: int) -> None:
        self._network, self._network_side, self.side = network, network_side, min(side, network_side)

    @classmethod
    def dinov2(cls, side: int = SIDE, weights: str | Path | None = None) -> Features:
        return cls(Dinov2(weights).to(Runtime.alone().device), SIDE, side)

    @classmethod
    def inception(cls, side: int) -> Features:
        """pytorch-fid's own network, as only its features give a figure that may be called FID."""
        try:
            from pytorch_fid.inception import InceptionV3

            network = InceptionV3().to(Runtime.alone().device).eval()
        except Exception as error:  # a torchvision that does not fit torch raises RuntimeError, the download OSError
            advice = "it needs pip install 'medaug-monai[fid]', a torchvision that fits torch, and a first download"
            raise InputError(f"--fid: cannot load pytorch-fid's Inception ({error}); {advice}") from error
        return cls(lambda pictures: network(pictures)[0].flatten(1), 299, side)

    def _prepared(self, picture: np.ndarray) -> Tensor:
        small = resized(torch.from_numpy(np.ascontiguousarray(picture, np.float32))[None], (self.side,) * 2)
        colours = small if len(picture) == 3 else small.mean(1, keepdim=True).expand(-1, 3, -1, -1)
        return resized(colours, (self._network_side,) * 2).transpose(2, 3)

    @torch.no_grad()
    def __call__(self, pictures: Iterable[np.ndarray]) -> Tensor:
        """One float64 row for each picture."""
        prepared, device, rows = map(self._prepared, pictures), Runtime.alone().device, []
        while batch := list(islice(prepared, BATCH)):
            rows.append(self._network(torch.cat(batch).to(device)).cpu())
        return torch.cat(rows).double()
