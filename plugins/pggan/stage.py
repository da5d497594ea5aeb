"""Progressive growing under WGAN-GP."""

import copy
import math
from collections.abc import Iterable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from medaug_monai import Batch, DiffAugment, Stage, TrainingSet, gradient_penalty, normal, one_hot

from .layers import doubled, halved
from .networks import ProgressiveCritic, ProgressiveGenerator, faded
from .settings import PgganSettings, side_of

_DRIFT = 1e-3
_DETAIL_SHARE = 0.25  # of the time that the largest whole level gets


class PgganStage(Stage):
    kept: ProgressiveGenerator

    def __init__(self, generator: ProgressiveGenerator, settings: PgganSettings, data: TrainingSet) -> None:
        self._settings, self._data, self.averaging, self.kept = settings, data, settings.averaging, generator
        self._side, self._depth = side_of(generator.whole), 0.0
        self._wholes = data.derived(lambda images, regions: self._as_maps(images, regions, self._side))
        spread, mean = torch.std_mean(self._wholes(data.spread(32)), (0, 2, 3))
        generator.mean.copy_(mean[:, None, None])
        generator.spread.copy_(spread.clamp(min=0.05)[:, None, None])
        self._generator = copy.deepcopy(generator)
        self._critic = ProgressiveCritic(settings, generator.whole, len(mean))
        self.networks = {"generator": self._generator, "critic": self._critic}
        levels = np.arange(generator.top + 1)
        shares = np.where(levels > generator.whole, _DETAIL_SHARE, 2.6 ** (levels - generator.whole))
        self._starts = np.append(0, shares.cumsum() / shares.sum())

    def optimiser(self, name: str, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.Adam(parameters, self._settings.rate, (0.0, 0.99), fused=True)

    def _as_maps(self, images: Tensor, regions: Tensor, side: int) -> Tensor:
        parts = [*[images] * bool(self.kept.colours), one_hot(regions, self._data.form.regions)]
        return torch.cat([functional.avg_pool2d(part, part.shape[2] // side).contiguous() for part in parts], 1)

    def _position(self, progress: float) -> float:
        """The level whose turn it is, plus how much of that turn has passed."""
        return min(float(np.interp(progress, self._starts, range(len(self._starts)))), self.kept.top + 0.999)

    def pace(self, progress: float) -> float:
        """A level that will not learn again ends gently."""
        level, passed = divmod(self._position(progress), 1)
        return min(1, 0.05 + (1 - passed) / 0.35) if level >= self.kept.whole else 1

    def _grow(self, progress: float) -> float:
        """Each level fades in, then stabilises. A longer budget after a resume never shrinks the networks."""
        position = self._position(progress)
        before = self._depth or self._generator.depth.item()  # reading the device's own copy waits for it
        depth = max(before, 0, int(position) - 1 + min(position % 1 / self._settings.fade, 1))
        if math.ceil(depth) > max(math.ceil(before), self.kept.whole):
            # The levels below stop learning here, so the next one should meet them as generating will: averaged.
            self._generator.load_state_dict(self.kept.state_dict())
        self._depth = float(np.float32(depth))
        self._generator.depth.fill_(depth)
        return self._depth

    def batch(self, rng: Generator, progress: float) -> Batch:
        depth, count = self._grow(progress), self._settings.batch
        side, chosen, box = side_of(math.ceil(depth)), self._data.choose(rng, count), None
        if side <= self._side:
            exact = functional.avg_pool2d(self._wholes(chosen), self._side // side)
        else:
            corner, scale = rng.triangular(-0.3, 0.5, 1.3, 2).clip(0, 1) * (side - self._side), self._data.size // side
            corner = corner.astype(int)
            box = tuple(slice(start, start + self._side) for start in corner.tolist())
            exact = self._as_maps(*self._data.crops(chosen, [corner * scale] * count, self._side * scale), self._side)
        return {
            "rng": rng,
            "depth": depth,
            "box": box,
            "real": faded(doubled(halved(exact)), exact, depth) if depth % 1 else exact,
            "alter": DiffAugment(rng, count, self._settings.diffaugment, slice(self.kept.colours)),
            "mix": torch.from_numpy(rng.random(count, np.float32)),
        }

    def losses(self, name: str, batch: Batch) -> dict[str, Tensor]:
        generator, settings, rng, depth = self._generator, self._settings, batch["rng"], batch["depth"]

        def critic(maps: Tensor) -> Tensor:
            return self._critic(maps, min(depth, generator.whole))

        if name == "generator":
            fake = batch["alter"](generator.standardised(generator(rng, settings.batch, depth, batch["box"])))
            batch["fake"] = fake.detach()
            return {"adversarial": -critic(fake).mean()} | (self._guide(batch) if batch["box"] else {})
        real = batch["alter"](generator.standardised(batch["real"]))
        real_scores, fake_scores = critic(torch.cat([real, batch["fake"]])).chunk(2)
        return {
            "wasserstein": (fake_scores - real_scores).mean(),
            "drift": _DRIFT * real_scores.square().mean(),
            "penalty": settings.penalty * gradient_penalty(critic, real, batch["fake"], batch["mix"]),
        }

    def _guide(self, batch: Batch) -> dict[str, Tensor]:
        """Restores real crops from flawed halves, so a level learns at once to sharpen, and to mend the one below."""
        generator, rng, real = self._generator, batch["rng"], batch["real"]
        small = halved(real)
        shares = small[:, generator.colours :]
        shares *= (0.6 * doubled(normal(rng, *halved(shares).shape, like=small))).exp()  # beads and gaps
        shares += 0.03 * doubled(normal(rng, *halved(shares).shape, like=small)).relu()  # haze
        shares /= shares.sum(1, keepdim=True)
        error = (generator.enlarge(rng, small, batch["depth"]) - real) / generator.spread
        # A norm has the slope of 1 that the critic is held to, so the weight compares the two directly.
        return {"guide": self._settings.guide * torch.linalg.vector_norm(error, dim=(1, 2, 3)).mean()}

    def preview(self, rng: Generator) -> Tensor:
        maps = self.kept(rng, 8, self.kept.depth.item())
        if self.kept.colours:
            return maps[:, : self.kept.colours]
        form = self._data.form
        greys = [*torch.linspace(0, 1, len(form.classes)).tolist(), *[0.15] * form.has_surround]
        return (maps * maps.new_tensor(greys)[:, None, None]).sum(1, keepdim=True)
