"""Least-squares training with feature matching. Each image is rendered in its own measured style."""

import copy
from collections.abc import Callable, Iterable
from functools import cache

import torch
from numpy.random import Generator
from torch import Tensor, nn

from medaug_monai import (
    Batch,
    DiffAugment,
    PerceptualLoss,
    Stage,
    TrainingSet,
    feature_distance,
    least_squares,
    one_hot,
)

from .discriminator import MultiscaleDiscriminator, with_texture
from .generator import Pix2PixHD
from .settings import Pix2PixSettings


class Pix2PixStage(Stage):
    """`shown` draws the sample grids. `guide` makes a picture's further maps, for a generator that takes any."""

    kept: Pix2PixHD

    def __init__(
        self,
        generator: Pix2PixHD,
        settings: Pix2PixSettings,
        data: TrainingSet,
        shown: Callable[[Generator], Tensor],
        guide: Callable[[Tensor], Tensor] = lambda images: images[:, :0],
    ) -> None:
        self.kept, self.averaging, self.rate = generator, settings.averaging, settings.rate
        self._settings, self._data, self._shown, self._channels = settings, data, shown, data.form.channels
        self._guide = cache(lambda index: guide(data.wholes([index])[0]).half())
        self._small = cache(self._make_small)
        images, maps = self._smalls(data.spread(128)).tensor_split([self._channels], 1)
        generator.styles.fit(generator.styles_of(images, maps))
        generator.surround.copy_(1 - generator.inside(maps).mean((0, 1)))
        self._generator, self._crop = copy.deepcopy(generator), min(settings.crop, data.size)
        views = [(generator.side, settings.discriminators)]
        if generator.local is not None:  # the global image needs only to be roughly right
            views = [(generator.side, 1), (self._crop, settings.discriminators)]
        inputs = 2 * self._channels + generator.map_count
        shape = settings.discriminator_width, settings.discriminator_norm, inputs
        self._discriminators = nn.ModuleList(MultiscaleDiscriminator(*shape, *view) for view in views)
        self.networks = {"generator": self._generator, "discriminators": self._discriminators}
        self._perceptual = PerceptualLoss(settings.perceptual_stages, settings.weights) if settings.perceptual else None

    def pace(self, progress: float) -> float:
        return min(1, (1 - progress) / (1 - self._settings.decay_from))

    def _make_small(self, index: int) -> Tensor:
        images, regions = self._data.wholes([index])
        parts = images, one_hot(regions, self._data.form.regions), self._guide(index).float()
        return torch.cat([self.kept.small(part) for part in parts if part.numel()], 1)

    def _smalls(self, indices: Iterable[int]) -> Tensor:
        return torch.cat(list(map(self._small, indices)))

    def batch(self, rng: Generator, progress: float) -> Batch:
        count, crop = self._settings.batch, self._crop
        chosen = self._data.choose(rng, count)
        corners = (rng.triangular(-0.3, 0.5, 1.3, (count, 2)).clip(0, 1) * (self._data.size - crop)).astype(int)
        batch = {"rng": rng, "smalls": self._smalls(chosen), "corners": torch.from_numpy(corners)}
        if self.kept.local is not None:
            batch["images"], batch["regions"] = self._data.crops(chosen, corners.tolist(), crop)
            guides = zip(map(self._guide, chosen), corners, strict=True)
            batch["guides"] = torch.cat([one[..., x : x + crop, y : y + crop] for one, (x, y) in guides])
        return batch | {"alter": DiffAugment(rng, count, self._settings.diffaugment, slice(self._channels))}

    def _views(self, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        """Real images with their maps: whole and small, then the enhancer's crops."""
        whole = batch["smalls"].tensor_split([self._channels], 1)
        if self.kept.local is None:
            return [whole]
        maps = torch.cat([one_hot(batch["regions"], self._data.form.regions), batch["guides"].float()], 1)
        return [whole, (batch["images"], maps)]

    def _judged(self, images: Tensor, maps: Tensor, batch: Batch) -> Tensor:
        """What a discriminator sees: the image in standard values, its texture, and its condition."""
        mean, deviation = self.kept.styles.tones(batch["styles"])
        standard = (images - mean * self.kept.inside(maps)) / deviation
        return batch["alter"](torch.cat([with_texture(standard), maps], 1))

    def losses(self, name: str, batch: Batch) -> dict[str, Tensor]:
        return self._generator_losses(batch) if name == "generator" else self._discriminator_losses(batch)

    def _generator_losses(self, batch: Batch) -> dict[str, Tensor]:
        settings, views = self._settings, self._views(batch)
        styles = batch["styles"] = self.kept.styles_of(*views[0])
        made = self._generator(batch["rng"], styles, views[0][1], views[-1][1], batch["corners"])
        batch["judged"], adversarial, matching, pixel = [], [], [], []
        for standard, (real, maps), discriminator in zip(made, views, self._discriminators, strict=True):
            fake = self._generator.coloured(standard, styles, maps)
            judged_real, judged_fake = self._judged(real, maps, batch), self._judged(fake, maps, batch)
            batch["judged"].append(torch.cat([judged_real, judged_fake.detach()]))
            with torch.no_grad():
                targets = discriminator(judged_real)
            for layers, target in zip(discriminator(judged_fake), targets, strict=True):
                adversarial.append(least_squares(layers[-1], are_real=True))
                matching.append(feature_distance(layers[:-1], target[:-1]))
            pixel.append(((fake - real) / self.kept.styles.tones(styles)[1]).abs().mean())
        terms = {
            "adversarial": torch.stack(adversarial).sum(),
            "feature_matching": settings.feature_matching * torch.stack(matching).sum(),
            "pixel": settings.pixel * torch.stack(pixel).sum(),
        }
        return terms | ({"perceptual": settings.perceptual * self._perceptual(fake, real)} if self._perceptual else {})

    def _discriminator_losses(self, batch: Batch) -> dict[str, Tensor]:
        pairs = zip(self._discriminators, batch["judged"], strict=True)
        scores = [layers[-1].chunk(2) for discriminator, judged in pairs for layers in discriminator(judged)]
        return {
            "real": torch.stack([least_squares(real, are_real=True) for real, _ in scores]).sum() / 2,
            "fake": torch.stack([least_squares(fake, are_real=False) for _, fake in scores]).sum() / 2,
        }

    def preview(self, rng: Generator) -> Tensor:
        return self._shown(rng)
