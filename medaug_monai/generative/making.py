"""Single synthetic pictures, as arrays. One at a time and in float32, so that a seed alone decides the result."""

import numpy as np
import torch
from numpy.random import Generator
from skimage.morphology import convex_hull_image

from ..errors import InputError
from ..learning.labels import resized_indices
from ..learning.pictures import Shape, surround, with_surround
from ..learning.tensors import resized
from .bundle import Bundle
from .family import Synthesiser

_ABILITIES = {"sample": "make new pairs", "render": "draw an image for a given label"}


class Maker:
    """Images are (channels, x, y) from 0 to 1, and labels are (x, y) class indices."""

    def __init__(self, bundle: Bundle, ability: str, device: torch.device | None = None) -> None:
        self._form, self._size = bundle.form, bundle.family.size
        self._device = device or torch.device("cpu")
        on_cpu = self._device.type == "cpu"
        self._synthesiser: Synthesiser = bundle.synthesiser if on_cpu else bundle.load_synthesiser().to(self._device)
        if not self._synthesiser.can(ability):
            raise InputError(f"{bundle.folder} is a {bundle.family_name} bundle, which cannot {_ABILITIES[ability]}")

    @torch.inference_mode()
    def pair(self, rng: Generator, shape: Shape | None = None) -> tuple[np.ndarray, np.ndarray]:
        images, regions = self._synthesiser.sample(rng, 1)
        shape, indices = shape or (self._size, self._size), regions[0].cpu().numpy()
        indices = np.where(indices < len(self._form.classes), indices, 0)
        return resized(images, shape)[0].contiguous().cpu().numpy(), resized_indices(indices, shape)

    @torch.inference_mode()
    def image_for(self, rng: Generator, indices: np.ndarray, old_image: np.ndarray | None = None) -> np.ndarray:
        """At the label's own size. It keeps the old image's field of view, or without one takes the usual."""
        square = self._size, self._size
        source = self._synthesiser.usual_surround() if old_image is None else torch.from_numpy(old_image)
        outside = np.zeros(square, bool)
        if source is not None and self._form.has_surround:
            planes = resized(source[None], square)[0].cpu().numpy()
            outside = planes[0] > 0.5 if old_image is None else surround(planes)
        small = resized_indices(indices, square)
        if old_image is None and small[outside].any():  # the label comes from a camera with a wider view
            outside &= ~convex_hull_image(small)
        regions = with_surround(small, outside, self._form)
        images = self._synthesiser.render(rng, torch.from_numpy(regions)[None].to(self._device))
        return resized(images, indices.shape)[0].contiguous().cpu().numpy()
