"""The growing generator and critic.

A picture here is a stack of maps: any image channels, then each class's share of the pixel.
`depth` says how far a network has grown: 2.25 is a quarter of the way through fading in level 3.
"""

import math

import torch
from numpy.random import Generator
from torch import Tensor, nn

from medaug_monai import normal

from .layers import Equalised, activated, doubled, halved, pixel_norm, with_minibatch_deviation
from .settings import PgganSettings, level_of

_MARGIN = 7  # pixels of context around a crop, at the level below
_LEAK = 0.05  # of an overshoot is kept, so that it still has a gradient


def faded(old: Tensor, new: Tensor, depth: float) -> Tensor:
    return torch.lerp(old, new, depth % 1)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = Equalised(inputs, outputs), Equalised(outputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        return pixel_norm(activated(self.second(pixel_norm(activated(self.first(doubled(features)))))))


class _Detail(nn.Module):
    """What to add to a picture of twice the size. It works at the smaller size, where channels are cheap."""

    def __init__(self, maps: int, width: int) -> None:
        super().__init__()
        self.enter = Equalised(maps + 1, width)
        self.body = nn.ModuleList(Equalised(width, width, dilation=dilation) for dilation in (1, 2, 1))
        self.narrow = Equalised(width, -(-width // 2), 1, gain=1)
        self.leave = Equalised(-(-width // 2), maps)
        nn.init.zeros_(self.leave.weight)

    def forward(self, maps: Tensor, rng: Generator) -> Tensor:
        field = 0.5 * normal(rng, len(maps), 1, *maps.shape[2:], like=maps)
        features = activated(self.enter(torch.cat([maps, field], 1).contiguous(memory_format=torch.channels_last)))
        for layer in self.body:
            features = features + activated(layer(features))
        return self.leave(activated(doubled(self.narrow(features))))


class ProgressiveGenerator(nn.Module):
    depth: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, settings: PgganSettings, size: int, colours: int, classes: int) -> None:
        super().__init__()
        self.colours, self.latent, maps = colours, settings.latent, colours + classes
        self.top, self.whole = level_of(size), level_of(min(size, settings.whole))
        widths = [settings.width(level) for level in range(self.whole + 1)]
        self.dense = Equalised(settings.latent, 16 * widths[0], None, gain=2**0.5 / 4)
        self.base = Equalised(widths[0], widths[0])
        self.blocks = nn.ModuleList(_Block(*widths[level : level + 2]) for level in range(self.whole))
        self.to_maps = nn.ModuleList(Equalised(width, maps, 1, settings.output_gain) for width in widths)
        for weight in (layer.weight for layer in self.to_maps):
            nn.init.normal_(weight, std=1 / settings.output_gain)  # type: ignore[arg-type]
        self.details = nn.ModuleList(_Detail(maps, settings.detail_width) for _ in range(self.top - self.whole))
        self.register_buffer("depth", torch.zeros(()))
        self.register_buffer("mean", torch.ones(maps, 1, 1))  # of the training pictures
        self.register_buffer("spread", torch.ones(maps, 1, 1))

    def standardised(self, maps: Tensor) -> Tensor:
        """Gives a rare class, such as vessels, as much weight as any other map."""
        return (maps - self.mean) / self.spread

    def _changed(self, maps: Tensor, change: Tensor) -> Tensor:
        """Linear: through a softmax, a generator learns to scatter specks where it should draw lines."""
        return maps + change.float().contiguous() * (self.spread / 2)

    def _whole(self, rng: Generator, count: int, depth: float) -> Tensor:
        level = math.ceil(depth)
        features = self.dense(pixel_norm(normal(rng, count, self.latent, like=self.mean)))
        features = features.view(count, 4, 4, -1).permute(0, 3, 1, 2)
        before = features = pixel_norm(activated(self.base(pixel_norm(activated(features)))))
        for block in self.blocks[:level]:
            before, features = features, block(features)
        maps = self._changed(self.mean, self.to_maps[level](features))
        if depth == level:
            return maps
        return faded(doubled(self._changed(self.mean, self.to_maps[level - 1](before))), maps, depth)

    def enlarge(self, rng: Generator, maps: Tensor, depth: float) -> Tensor:
        """One of the levels above the whole pictures."""
        plain, detail = doubled(maps.contiguous()), self.details[math.ceil(depth) - self.whole - 1]
        sharp = self._changed(plain, detail(self.standardised(maps), rng))
        sharp = torch.lerp(sharp.clamp(0, 1), sharp, _LEAK)
        return faded(plain, sharp, depth) if depth % 1 else sharp

    def forward(self, rng: Generator, count: int, depth: float, box: tuple[slice, ...] | None = None) -> Tensor:
        """Whole pictures, or only the part in `box`. Of the levels above `whole`, only the last one learns."""
        level = math.ceil(depth)
        if level <= self.whole:
            maps = self._whole(rng, count, depth)
            return maps if box is None else maps[:, :, box[0], box[1]]
        below = box and tuple(slice(max(part.start // 2 - _MARGIN, 0), -(-part.stop // 2) + _MARGIN) for part in box)
        with torch.no_grad():
            maps = self(rng, count, level - 1, below).clamp(0, 1)
        maps = self.enlarge(rng, maps, depth)
        for axis, (part, outer) in enumerate(zip(box or (), below or (), strict=True), 2):
            start = part.start - 2 * outer.start
            maps = maps.narrow(axis, start, min(part.stop - part.start, maps.shape[axis] - start))
        return maps

    def sample(self, rng: Generator, count: int) -> tuple[Tensor, Tensor]:
        """At full size: the image channels, and each pixel's class."""
        maps = self(rng, count, self.top)
        return maps[:, : self.colours].clamp(0, 1), maps[:, self.colours :].max(1).indices.byte()


class ProgressiveCritic(nn.Module):
    """Grows up to the whole pictures' side, which is also the side of the crops above it."""

    def __init__(self, settings: PgganSettings, levels: int, maps: int) -> None:
        super().__init__()
        widths = [settings.width(level) for level in range(levels + 1)]
        self.from_maps = nn.ModuleList(Equalised(maps, width, 1) for width in widths)
        self.firsts = nn.ModuleList(Equalised(width, width) for width in widths[1:])
        self.seconds = nn.ModuleList(Equalised(widths[level + 1], widths[level]) for level in range(levels))
        self.base = Equalised(widths[0] + 1, widths[0])
        self.dense, self.score = Equalised(16 * widths[0], widths[0], None), Equalised(widths[0], 1, None, gain=1)

    def forward(self, maps: Tensor, depth: float) -> Tensor:
        top, maps = math.ceil(depth), maps.contiguous(memory_format=torch.channels_last)
        features = activated(self.from_maps[top](maps))
        for level in reversed(range(top)):
            # Pooling before the second convolution, not after it, quarters its cost.
            features = activated(self.seconds[level](halved(activated(self.firsts[level](features)))))
            if level == top - 1 and depth < top:
                features = faded(activated(self.from_maps[level](halved(maps))), features, depth)
        features = activated(self.base(with_minibatch_deviation(features)))
        return self.score(activated(self.dense(features.flatten(1)))).float()
