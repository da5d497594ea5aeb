"""The global generator and its local enhancer. They work in standard values; the style gives the colours."""

from itertools import pairwise

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from medaug_monai import Form, convolve_doubled, normal, one_hot, resized

from .settings import Pix2PixSettings
from .style import Styles, measure_style


class InstanceNorm(nn.Module):
    """torch's own is several times slower on a CPU when the channels come last."""

    def forward(self, features: Tensor) -> Tensor:
        last = features.movedim(1, -1)  # as they lie in memory, which keeps the gradients there too
        centred = last - last.mean((1, 2), keepdim=True)
        return (centred * ((centred * centred).mean((1, 2), keepdim=True) + 1e-5).rsqrt()).movedim(-1, 1)


class _Layer(nn.Module):
    """A convolution whose channels the style scales and shifts. Instance norm alone would wash the style out."""

    def __init__(
        self, inputs: int, outputs: int, code: int, padding: str, normed: bool, kernel: int = 3, stride: int = 1
    ):
        super().__init__()
        self.convolve = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, padding_mode=padding)  # type: ignore[arg-type]
        self.norm = InstanceNorm() if normed else nn.Identity()
        self.style = nn.Linear(code, 2 * outputs)
        nn.init.normal_(self.style.weight, std=0.02)
        nn.init.zeros_(self.style.bias)

    def forward(self, features: Tensor, code: Tensor, doubled: bool = False) -> Tensor:
        scale, shift = self.style(code)[..., None, None].chunk(2, 1)
        features = convolve_doubled(self.convolve, features) if doubled else self.convolve(features)
        return torch.addcmul(shift, self.norm(features), 1 + scale).relu_()


class _Residual(nn.Module):
    def __init__(self, width: int, code: int, padding: str, normed: bool) -> None:
        super().__init__()
        self.first = _Layer(width, width, code, padding, normed)
        self.second = nn.Conv2d(width, width, 3, padding=1, padding_mode=padding)  # type: ignore[arg-type]
        self.norm = InstanceNorm() if normed else nn.Identity()

    def forward(self, features: Tensor, code: Tensor) -> Tensor:
        return self.norm(self.second(self.first(features, code))).add_(features)


def _with_noise(maps: Tensor, rng: Generator) -> Tensor:
    noise = normal(rng, len(maps), 1, *maps.shape[2:], like=maps).to(maps.dtype)
    return torch.cat([maps, noise], 1).contiguous(memory_format=torch.channels_last)


class GlobalGenerator(nn.Module):
    def __init__(self, settings: Pix2PixSettings, side: int, maps: int, channels: int, code: int) -> None:
        super().__init__()
        steps = min(settings.downsamplings, side.bit_length() - 3)
        widths = [min(settings.width << step, settings.widest) for step in range(steps + 1)]
        shared, self.skips = (code, settings.padding, True), settings.skips
        self.enter = _Layer(maps + 1, widths[0], *shared, kernel=7)
        self.downs = nn.ModuleList(_Layer(narrow, wide, *shared, stride=2) for narrow, wide in pairwise(widths))
        self.blocks = nn.ModuleList(_Residual(widths[-1], *shared) for _ in range(settings.blocks))
        self.ups = nn.ModuleList(_Layer(wide, narrow, *shared) for wide, narrow in pairwise(reversed(widths)))
        self.leave = nn.Conv2d(widths[0], channels, 3, padding=1, padding_mode="replicate")
        self.width = widths[0]

    def forward(self, maps: Tensor, code: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
        """The image, and the last features."""
        features, earlier = self.enter(_with_noise(maps, rng), code), []
        for down in self.downs:
            earlier.append(features)
            features = down(features, code)
        for block in self.blocks:
            features = block(features, code)
        for up in self.ups:
            features = up(features, code, doubled=True)
            features = features + earlier.pop() if self.skips else features
        return self.leave(features).float(), features


class LocalEnhancer(nn.Module):
    """Has no instance norm unless it trains on whole pictures: a crop's statistics are not the picture's."""

    def __init__(self, settings: Pix2PixSettings, size: int, maps: int, channels: int, code: int, context: int) -> None:
        super().__init__()
        width, shared, self.skips = (
            settings.local_width,
            (code, settings.padding, settings.crop >= size),
            settings.skips,
        )
        self.enter = nn.Conv2d(maps + 1, width, 3, padding=1)
        self.down = nn.Conv2d(width, 2 * width, 3, 2, 1)
        self.context = nn.Conv2d(context + 1, 2 * width, 1)
        self.blocks = nn.ModuleList(_Residual(2 * width, *shared) for _ in range(settings.local_blocks))
        self.narrow = nn.Conv2d(2 * width, width, 1)
        self.up = nn.Conv2d(width, width, 3, padding=1)
        self.leave = nn.Conv2d(width, channels, 3, padding=1)

    def forward(self, maps: Tensor, context: Tensor, code: Tensor, rng: Generator) -> Tensor:
        """What to add to the enlarged global image. `context` is the global features, at half the size of `maps`."""
        full = self.enter(_with_noise(4 * maps - 1, rng)).relu_()
        features = self.down(full).add_(self.context(_with_noise(context, rng)))
        for block in self.blocks:
            features = block(features, code)
        features = resized(self.narrow(features), full.shape[2:])
        features = self.up(features.add_(full) if self.skips else features)
        return self.leave(functional.leaky_relu_(features, 0.2)).float()


def _cut(maps: Tensor, corners: Tensor | None, crop: int, size: int, side: int) -> Tensor:
    """The part of each small map that lies under a crop of the full picture, enlarged to `side`."""
    if corners is None:
        return resized(maps, (side, side))
    with torch.autocast(maps.device.type, enabled=False):  # half precision would misplace the crop
        centres = (torch.arange(side, device=maps.device) + 0.5) * (crop / side)
        across, down = ((corners[..., None] + centres) * (2 / size) - 1).unbind(1)
        grid = torch.stack(torch.broadcast_tensors(down[:, None], across[..., None]), 3)
        return functional.grid_sample(maps.float(), grid, padding_mode="border", align_corners=False)


class Pix2PixHD(nn.Module):
    """Its maps are the one-hot regions, then `guides` further channels such as edges."""

    surround: Tensor

    def __init__(self, settings: Pix2PixSettings, size: int, form: Form, guides: int = 0) -> None:
        super().__init__()
        self.size, self.side, self.form = size, min(size, settings.global_size), form
        self.styles = Styles(form.channels)
        self.map_count = form.regions + guides
        shared = self.map_count, form.channels, self.styles.length
        self.whole = GlobalGenerator(settings, self.side, *shared)
        self.local = LocalEnhancer(settings, size, *shared, self.whole.width) if self.side < size else None
        self.register_buffer("surround", torch.zeros(self.side, self.side))  # the share of pictures with it there

    def small(self, maps: Tensor) -> Tensor:
        return functional.avg_pool2d(maps, self.size // self.side)

    def inside(self, maps: Tensor) -> Tensor:
        """Each pixel's share that is not surround."""
        return maps[:, : len(self.form.classes)].sum(1, keepdim=True)

    def styles_of(self, small_images: Tensor, small_maps: Tensor) -> Tensor:
        inside = self.inside(small_maps)
        return measure_style(small_images, inside - small_maps[:, :1], (inside > 0.99).float())

    def forward(
        self, rng: Generator, styles: Tensor, small_maps: Tensor, maps: Tensor, corners: Tensor | None = None
    ) -> list[Tensor]:
        """The global image, then the enhanced one if there is an enhancer. `maps` may be crops at `corners`."""
        code, crop = self.styles.code(styles), maps.shape[2]
        small, features = self.whole(small_maps, code, rng)
        if self.local is None:
            return [small]
        context = _cut(features, corners, crop, self.size, crop // 2)
        return [small, _cut(small, corners, crop, self.size, crop) + self.local(maps, context, code, rng)]

    def coloured(self, standard: Tensor, styles: Tensor, maps: Tensor) -> Tensor:
        mean, deviation = self.styles.tones(styles)
        return (mean + deviation * standard) * self.inside(maps)

    def render(self, rng: Generator, regions: Tensor) -> Tensor:
        return self.draw(rng, one_hot(regions, self.form.regions), self.styles.draw(rng, len(regions)))

    def draw(self, rng: Generator, maps: Tensor, styles: Tensor) -> Tensor:
        return self.coloured(self(rng, styles, self.small(maps), maps)[-1], styles, maps).clamp(0, 1)
