"""Trains both directions together. The bundle keeps only the one into the target domain."""

import copy

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from medaug_monai import Batch, DiffAugment, Stage, TrainingSet, gradient_penalty, least_squares, local_mean

from ..pix2pixhd.discriminator import MultiscaleDiscriminator, with_texture
from .settings import CycleSettings
from .translator import Translator, tone_of

_PENALTY = 10


def _decorrelation(one: Tensor, other: Tensor) -> Tensor:
    pair = torch.stack([one, other]).flatten(3).contiguous()
    pair = pair - pair.mean(3, keepdim=True)
    lengths = torch.linalg.vector_norm(pair, dim=3).clamp(min=1e-3)
    return 1 - ((pair[0] * pair[1]).sum(2) / (lengths[0] * lengths[1])).mean()


class _Judge(nn.Module):
    """A domain's discriminator, with its pool of earlier fakes, which a checkpoint must keep too."""

    pool: Tensor

    def __init__(self, settings: CycleSettings, size: int, channels: int) -> None:
        super().__init__()
        shape = settings.discriminator_width, settings.discriminator_norm, 2 * channels
        self.scales = MultiscaleDiscriminator(*shape, size, settings.discriminators)
        self.register_buffer("pool", torch.zeros(settings.pool, channels, size, size, dtype=torch.float16))

    def forward(self, images: Tensor) -> Tensor:
        """Every patch's score, each scale's weighted alike."""
        scores = [layers[-1].float() for layers in self.scales(with_texture(images))]
        return torch.cat([functional.interpolate(part, scores[0].shape[2:]) for part in scores], 1)

    def from_pool(self, rng: Generator, fakes: Tensor) -> Tensor:
        """Half of the fakes trade places with older ones, so that the discriminator does not forget those."""
        fakes = fakes.clone()
        for fake in fakes if len(self.pool) else ():
            if rng.random() < 0.5:
                slot = self.pool[rng.integers(len(self.pool))]
                older = torch.where(slot.any(), slot.float(), fake)
                slot.copy_(fake)
                fake.copy_(older)
        return fakes


class CycleStage(Stage):
    kept: nn.ModuleList

    def __init__(self, translator: Translator, settings: CycleSettings, data: TrainingSet) -> None:
        assert data.target is not None
        self._translator, self._settings, self._domains = translator, settings, (data, data.target)
        back = Translator(settings, data.size, data.form.channels)
        for domain, one, other in zip(self._domains, (translator, back), (back, translator), strict=True):
            tones = torch.cat([tone_of(domain.wholes([index])[0]) for index in domain.spread(256)])
            one.source_tones.fit(tones)
            other.target_tones.fit(tones)
        self.kept, self.averaging, self.rate = nn.ModuleList([translator, back]), settings.averaging, settings.rate
        self._generators = copy.deepcopy(self.kept)
        self._on_host = copy.deepcopy([translator, back])  # drawing tones solves equations, which waits for a GPU
        self._judges = nn.ModuleList(_Judge(settings, data.size, data.form.channels) for _ in self._domains)
        self.networks = {"generators": self._generators, "discriminators": self._judges}

    def pace(self, progress: float) -> float:
        return min(1, (1 - progress) / (1 - self._settings.decay_from))

    def batch(self, rng: Generator, progress: float) -> Batch:
        count, channels = self._settings.batch, self._domains[0].form.channels
        source, target = (domain.wholes(domain.choose(rng, count))[0] for domain in self._domains)
        alter = DiffAugment(rng, count, self._settings.diffaugment, slice(channels))
        tones = [one.tones_for(rng, real) for one, real in zip(self._on_host, (source, target), strict=True)]
        mix = torch.from_numpy(rng.random((2, count), np.float32))
        return {"rng": rng, "source": source, "target": target, "alter": alter, "tones": torch.stack(tones), "mix": mix}

    def losses(self, name: str, batch: Batch) -> dict[str, Tensor]:
        work = self._generator_losses if name == "generators" else self._discriminator_losses
        there, back = (work(batch, direction) for direction in (0, 1))
        return {term: there[term] + back[term] for term in there}

    def _generator_losses(self, batch: Batch, direction: int) -> dict[str, Tensor]:
        settings, rng = self._settings, batch["rng"]
        real, other = batch[("source", "target")[direction]], batch[("target", "source")[direction]]
        there, back = self._generators[direction], self._generators[1 - direction]
        tones = batch["tones"][direction]
        fake = there(rng, real, tones)
        batch.setdefault("fakes", []).append(fake.detach())
        scores = self._judges[direction](batch["alter"](2 * fake - 1))
        terms = {
            "adversarial": -scores.mean() if settings.loss == "wasserstein" else least_squares(scores, are_real=True),
            # Twice the distance, as the published weights are for values from -1 to 1.
            "cycle": 2 * settings.cycle * functional.l1_loss(back(rng, fake, tone_of(real)), real),
        }
        if settings.identity:
            terms["identity"] = 2 * settings.identity * functional.l1_loss(there(rng, other, tone_of(other)), other)
        if settings.tone:
            terms["tone"] = settings.tone * functional.l1_loss(tone_of(fake, like=real), tones)
        if settings.structure:
            details = (part - local_mean(part, 2) for part in (fake, real))
            terms["structure"] = settings.structure * (_decorrelation(fake, real) + _decorrelation(*details) / 4)
        return terms

    def _discriminator_losses(self, batch: Batch, direction: int) -> dict[str, Tensor]:
        judge, rng = self._judges[direction], batch["rng"]
        pictures = batch[("target", "source")[direction]], judge.from_pool(rng, batch["fakes"][direction])  # type: ignore[operator]
        real, fake = (batch["alter"](2 * part - 1) for part in pictures)
        real_scores, fake_scores = judge(torch.cat([real, fake])).chunk(2)
        if self._settings.loss == "least_squares":
            return {"real": least_squares(real_scores, True) / 2, "fake": least_squares(fake_scores, False) / 2}
        mix = batch["mix"][direction]
        return {
            "wasserstein": (fake_scores - real_scores).mean(),
            "drift": 1e-3 * real_scores.square().mean(),
            "penalty": _PENALTY * gradient_penalty(lambda images: judge(images).mean((1, 2, 3)), real, fake, mix),
        }

    def preview(self, rng: Generator) -> Tensor:
        source, device = self._domains[0], self._translator.source_tones.centre.device
        images, regions = (part.to(device) for part in source.wholes(source.spread(4)))
        return torch.cat([images, self._translator.translate(rng, images, regions)])
