"""The original game, with binary cross-entropy."""

import copy
from collections.abc import Iterable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from medaug_monai import Batch, DiffAugment, Stage, TrainingSet, one_hot

from .networks import DcganDiscriminator, DcganGenerator
from .settings import DcganSettings

_PENALTY_EVERY = 8  # steps, on average
_LEAST_SHARE = 0.25  # of what a class usually covers; only firm pixels count in full
_DISPLACEMENT = 0.04, 0.15  # of the side


def _cross_entropy(logits: Tensor, are_real: bool) -> Tensor:
    return functional.softplus(-logits.float() if are_real else logits.float()).mean()


class DcganStage(Stage):
    kept: DcganGenerator

    def __init__(self, generator: DcganGenerator, settings: DcganSettings, data: TrainingSet) -> None:
        self.kept, self.averaging, self._settings, self._data = generator, settings.averaging, settings, data
        some = self._joined(*data.wholes(data.spread(32)))
        spread, mean = torch.std_mean(some, (0, 2, 3))
        self._usual = nn.Module()  # which the loop moves to the device
        self._usual.shares = nn.Buffer(some[:, generator.channels :].mean((2, 3)).median(0).values)
        generator.start_from(mean)
        generator.pieces.fit(data.wholes([index])[1] for index in data.spread(256))
        # The background's share says nothing that the other regions do not.
        seen = [channel for channel in range(len(mean)) if channel != generator.channels]
        self._standard = nn.BatchNorm2d(len(seen), eps=0.05**2, affine=False).eval()
        self._standard.running_mean, self._standard.running_var = mean[seen], spread[seen].square()
        self._generator = copy.deepcopy(generator)
        self._discriminator = DcganDiscriminator(settings, data.size, len(seen) + bool(settings.texture))
        self.networks = {"generator": self._generator, "discriminator": self._discriminator}

    def optimiser(self, name: str, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        rate = self._settings.rate if name == "generator" else self._settings.discriminator_rate
        return torch.optim.Adam(parameters, rate, (0.5, 0.999), fused=True)

    def pace(self, progress: float) -> float:
        return float(np.interp(progress, [self._settings.decay_from, 1], [1, 0.1]))

    def _joined(self, images: Tensor, regions: Tensor) -> Tensor:
        return torch.cat([images, one_hot(regions, self.kept.maps)], 1)

    def batch(self, rng: Generator, progress: float) -> Batch:
        count = self._settings.batch
        images, regions = self._data.wholes(self._data.choose(rng, count))
        displacement = np.exp(2j * np.pi * rng.random()) * rng.uniform(*_DISPLACEMENT) * self._data.size
        return {
            "rng": rng,
            "images": images,
            "regions": regions,
            "displacement": (round(displacement.real), round(displacement.imag)),
            "alter": DiffAugment(rng, count, self._settings.diffaugment, slice(self.kept.channels)),
            "penalised": self._settings.penalty > 0 and rng.random() < 1 / _PENALTY_EVERY,
        }

    def _judged(self, pictures: Tensor, batch: Batch) -> Tensor:
        """What the discriminator sees: every channel at one strength, however small the labelled part."""
        channels = self.kept.channels
        seen = torch.cat([pictures[:, :channels], pictures[:, channels + 1 :]], 1)
        seen = self._standard(seen)
        if self._settings.texture:
            grey = seen[:, :channels].mean(1, keepdim=True)
            texture = grey - functional.avg_pool2d(grey, 3, 1, 1, count_include_pad=False)
            seen = torch.cat([seen[:, :channels], self._settings.texture * texture, seen[:, channels:]], 1)
        return batch["alter"](seen).contiguous(memory_format=torch.channels_last)

    def _vanishing(self, made: Tensor) -> Tensor:
        """Zero unless a class has faded to a haze, where the discriminator alone can leave it for good."""
        shares = made[:, self.kept.channels :].square().mean((0, 2, 3)) + 1e-12
        return (_LEAST_SHARE * self._usual.get_buffer("shares") / shares).clamp(min=1).log().sum()

    def losses(self, name: str, batch: Batch) -> dict[str, Tensor]:
        settings, judge = self._settings, self._discriminator
        if name == "generator":
            made = self._generator(batch["rng"], settings.batch)
            fake = self._judged(made, batch)
            batch["fake"] = fake.detach()
            return {"adversarial": _cross_entropy(judge(fake), are_real=True), "vanishing": self._vanishing(made)}
        real = self._judged(self._joined(batch["images"], batch["regions"]), batch)
        examples = {"real": real, "fake": batch["fake"]}
        if settings.mismatch and self.kept.maps:
            images, maps = real[: (len(real) + 3) // 4].tensor_split([1 - self.kept.maps], 1)
            examples["mismatch"] = torch.cat([images, maps.roll(batch["displacement"], (2, 3))], 1)
        if settings.discriminator_norm == "batch":  # real and fake must not share their statistics
            scores = [judge(pictures) for pictures in examples.values()]
        else:
            scores = judge(torch.cat(list(examples.values()))).split([len(part) for part in examples.values()])
        terms = {kind: _cross_entropy(part, kind == "real") for kind, part in zip(examples, scores, strict=True)}
        if "mismatch" in terms:
            terms["mismatch"] = settings.mismatch * terms["mismatch"]
        if batch["penalised"]:
            (slope,) = torch.autograd.grad(judge(real.requires_grad_()).sum(), real, create_graph=True)
            terms["penalty"] = settings.penalty * _PENALTY_EVERY / 2 * slope.float().square().sum() / len(real)
        return terms

    def settle(self) -> None:
        """The live generator's batch statistics do not fit the averaged weights."""
        torch.optim.swa_utils.update_bn([np.random.default_rng(0)] * 8, self.kept)

    def measure(self, rng: Generator) -> dict[str, float]:
        return self._data.similarity(self.kept.drawn(rng, 16)[0])

    def preview(self, rng: Generator) -> Tensor:
        images, regions = self.kept.drawn(rng, 16)
        maps = regions[:, None].float()
        is_outline = functional.max_pool2d(maps, 3, 1, 1) != maps
        return images.masked_fill(is_outline, 1)
