"""SMANet's settings, and its training as a stage of the shared loop."""

import copy
import math
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import torch
from monai.losses import DiceLoss
from numpy.random import Generator
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ..learning.augmenter import Augmenter, stacked
from ..learning.form import Form
from ..learning.pictures import Picture
from ..learning.pretrained import load_imagenet
from ..learning.settings import Recipe, Settings, Width
from ..learning.stage import Batch, Stage
from ..learning.tensors import one_hot
from ..transforms.recipes import load_recipe
from .smanet import Encoder, SMANet

# No mirror or large turn: either could put a sided label on the wrong side.
CLASSIC = [
    {"rotation": {"degrees": 20, "prob": 0.8}},
    {"scaling": {"factor": [0.75, 1.25], "prob": 0.8}},
    {"one_of": [{"blur": {"sigma": [0.4, 1.2], "prob": 0.3}}, {"sharpen": {"prob": 0.3}}]},
    {"gamma": {"gamma": [0.65, 1.4], "prob": 0.7}},
    {"contrast": {"factor": [0.7, 1.4], "prob": 0.5}},
    {"noise": {"std": [0, 0.015], "prob": 0.3}},
]
_WARM_UP = 0.03


class SegmenterSettings(Settings):
    """`size` is the shorter side that images are brought to; by default the generator's size."""

    size: Annotated[int, Field(ge=32, le=4096)] | None = None
    encoder: Encoder = "small"
    pretrained: bool = False
    weights: str | None = None
    width: Width = 16
    patch: Annotated[int, Field(ge=32, le=1024)] = 96
    batch: PositiveInt = 6
    rate: PositiveFloat = 4e-3
    augmentation: Recipe = CLASSIC
    average_mirrors: bool = False

    def arguments(self, form: Form) -> dict[str, Any]:
        """SMANet's."""
        shape = {"encoder": self.encoder, "width": self.width, "patch": self.patch}
        return {"in_channels": form.channels, "out_channels": len(form.classes), **shape}

    def untrained(self, form: Form) -> SMANet:
        network = SMANet(**self.arguments(form))
        if self.pretrained and self.encoder != "small":
            load_imagenet(network.encoder, self.encoder, self.weights)
        return network


class SegmenterStage(Stage):
    """Trains `network`, from the weights that it has, on random patches."""

    averaging = 0.99

    def __init__(self, network: SMANet, settings: SegmenterSettings, pictures: Sequence[Picture], augmented: bool):
        self.kept, self.networks = network, {"segmenter": copy.deepcopy(network)}
        self._settings, self._pictures = settings, pictures
        side = min(settings.patch, *(min(picture.label.shape) for picture in pictures))
        # The patch comes first, so that it turns about its own centre and reads the real anatomy around it.
        patch = {"patch": {"size": side, "foreground": 0.4}}
        self._augment = Augmenter([patch, *(load_recipe(settings.augmentation) if augmented else ())])
        self._dice = DiceLoss(include_background=False, batch=True, smooth_nr=1, smooth_dr=1)

    def optimiser(self, name: str, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, self._settings.rate, (0.9, 0.99), weight_decay=0.05, fused=True)

    def pace(self, progress: float) -> float:
        return min(0.1 + progress / _WARM_UP, 0.5 + 0.5 * math.cos(math.pi * progress))

    def batch(self, rng: Generator, progress: float) -> Batch:
        chosen = rng.integers(len(self._pictures), size=self._settings.batch)
        images, labels = stacked([self._augment(self._pictures[index], rng) for index in chosen])
        return {"images": images, "labels": labels}

    def losses(self, name: str, batch: Batch) -> dict[str, Tensor]:
        logs = self.networks[name](batch["images"]).float().contiguous().log_softmax(1)
        wanted = one_hot(batch["labels"], logs.shape[1]).contiguous()
        return {"cross_entropy": -(logs * wanted).sum(1).mean(), "dice": 0.5 * self._dice(logs.exp(), wanted)}
