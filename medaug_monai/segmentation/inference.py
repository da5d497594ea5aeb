"""Class probabilities for a whole image, at its own resolution."""

from typing import cast

import numpy as np
import torch
from monai.inferers import sliding_window_inference

from ..learning.form import Form
from ..learning.pictures import Original, with_shorter_side
from ..learning.runtime import Runtime
from ..learning.tensors import resized
from .metrics import scores_of
from .smanet import SMANet

_WINDOW, _OVERLAP = 576, 64


class Segmenter:
    """`size` is the shorter side that the network was trained at."""

    def __init__(self, network: SMANet, size: int, average_mirrors: bool = False) -> None:
        self._runtime, self._size = Runtime.alone(), size
        self._network = network.to(self._runtime.device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        self._mirrors: list[tuple[int, ...]] = [(), (2,), (3,), (2, 3)] if average_mirrors else [()]

    def _predict(self, windows: torch.Tensor) -> torch.Tensor:
        with self._runtime.autocast():
            logits = [self._network(windows.flip(axes)).flip(axes) for axes in self._mirrors]
        return torch.stack([part.float().softmax(1) for part in logits]).mean(0)

    @torch.inference_mode()
    def __call__(self, unit: np.ndarray) -> np.ndarray:
        """From (channels, x, y) between 0 and 1, to (classes, x, y)."""
        shape = with_shorter_side(unit.shape[1:], self._size)
        image = resized(torch.from_numpy(unit)[None].to(self._runtime.device), shape)
        # As few windows as cover the image, and no larger than that takes.
        counts = [max(1, -(-(side - _OVERLAP) // (_WINDOW - _OVERLAP))) for side in shape]
        window = [
            min(side, -(-(side - _OVERLAP) // count) + _OVERLAP + 1) for side, count in zip(shape, counts, strict=True)
        ]
        overlap = [min(_OVERLAP / side, 0.5) for side in window]
        joined = sliding_window_inference(image, window, 1, self._predict, overlap, mode="gaussian", sigma_scale=0.25)
        return resized(cast(torch.Tensor, joined), unit.shape[1:])[0].contiguous().cpu().numpy()

    def scores(self, original: Original, form: Form) -> dict[str, float]:
        return scores_of(self(original.unit(form)), original.indices(form), original.field_of_view(form))
