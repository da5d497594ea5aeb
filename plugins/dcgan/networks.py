"""The generator doubles 4 px up to the picture's size, and the discriminator halves it back."""

from itertools import pairwise

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from medaug_monai import Form, Synthesiser, convolve_doubled, normal, resized

from .pieces import Pieces
from .settings import DcganSettings

_MOTTLE_CELLS = (1, 2, 4, 8)  # pixels
_REDRAWS = 6


def _widths(width: int, widest: int, size: int) -> list[int]:
    """From half the picture's size down to 4 px."""
    return [min(width << level, widest) for level in range(size.bit_length() - 3)]


def _initialise(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.normal_(layer.weight, std=0.02)


class _ResizingConvolution(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        return convolve_doubled(self, features)


def _doubling(settings: DcganSettings, inputs: int, outputs: int, bias: bool) -> nn.Conv2d | nn.ConvTranspose2d:
    if settings.upsampling == "resize":
        return _ResizingConvolution(inputs, outputs, 3, padding=1, bias=bias)
    return nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=bias)


class _Level(nn.Module):
    def __init__(self, convolve: nn.Conv2d | nn.ConvTranspose2d, leak: float, noisy: bool) -> None:
        super().__init__()
        self.convolve, self.norm, self.leak = convolve, nn.BatchNorm2d(convolve.out_channels), leak
        self.grain = nn.Parameter(torch.zeros(convolve.out_channels)) if noisy else None

    def forward(self, features: Tensor, rng: Generator) -> Tensor:
        features = self.norm(self.convolve(features))
        if self.grain is not None:
            noise = normal(rng, len(features), 1, *features.shape[2:], like=features).to(features.dtype)
            features = torch.addcmul(features, noise, self.grain.to(features.dtype)[:, None, None])
        return functional.leaky_relu_(features, self.leak)


class _Mottle(nn.Module):
    """Noise of a few sizes, as strong as the latent says. It cannot follow the mask, so it gives no label away."""

    def __init__(self, latent: int, channels: int) -> None:
        super().__init__()
        self.strengths = nn.Linear(latent, len(_MOTTLE_CELLS))
        self.colours = nn.Parameter(torch.full((channels, len(_MOTTLE_CELLS)), 0.02))

    def forward(self, latents: Tensor, rng: Generator, side: int) -> Tensor:
        fields = [normal(rng, len(latents), 1, side // cell, side // cell, like=latents) for cell in _MOTTLE_CELLS]
        strengths = 2 * self.strengths(latents.flatten(1)).float().sigmoid()[..., None, None]
        noise = strengths * torch.cat([resized(field, (side, side)) for field in fields], 1)
        return torch.einsum("ck,nkxy->ncxy", self.colours, noise)


class DcganGenerator(Synthesiser):
    def __init__(self, settings: DcganSettings, size: int, form: Form) -> None:
        super().__init__()
        self.latent, self.channels = settings.latent, form.channels
        self.maps = form.regions if form.is_labelled else 0
        noisy = form.channels == 1 if settings.noise is None else settings.noise
        mottled = form.channels > 1 if settings.mottle is None else settings.mottle
        widths = _widths(settings.width, settings.widest, size)[::-1]
        first = nn.ConvTranspose2d(settings.latent, widths[0], 4, bias=False)
        layers = [first, *(_doubling(settings, *pair, bias=False) for pair in pairwise(widths))]
        self.levels = nn.ModuleList(
            _Level(layer, settings.leak, noisy and index > 1) for index, layer in enumerate(layers)
        )
        self.leave = _doubling(settings, widths[-1], self.channels + self.maps, bias=True)
        self.pieces = Pieces(len(form.classes))
        self.mottle = _Mottle(settings.latent, self.channels) if mottled else None
        _initialise(self)

    def start_from(self, means: Tensor) -> None:
        """Begins at each channel's mean, so that a rare class is not first unlearnt everywhere."""
        tones, shares = means.clamp(0.01, 0.99).tensor_split([self.channels])
        assert self.leave.bias is not None
        self.leave.bias.data.copy_(torch.cat([torch.atanh(2 * tones - 1), shares.log() / 2]))

    def forward(self, rng: Generator, count: int = 16) -> Tensor:
        """The image's channels, then each region's share of a pixel; all from 0 to 1."""
        features = latents = normal(rng, count, self.latent, 1, 1, like=self.leave.weight)
        for level in self.levels:
            features = level(features, rng).contiguous(memory_format=torch.channels_last)
        tones, logits = self.leave(features).float().contiguous().tensor_split([self.channels], 1)
        if self.mottle:
            tones = tones + self.mottle(latents, rng, tones.shape[2])
        return torch.cat([(tones.tanh() + 1) / 2, (2 * logits).softmax(1)], 1)

    def drawn(self, rng: Generator, count: int) -> tuple[Tensor, Tensor]:
        images, shares = self(rng, count).tensor_split([self.channels], 1)
        return images, (shares.max(1).indices if self.maps else torch.zeros_like(images[:, 0])).byte()

    def sample(self, rng: Generator, count: int) -> tuple[Tensor, Tensor]:
        """A mask with two arteries, or none, is drawn again if every real one has exactly one."""
        images, regions = self.drawn(rng, count)
        for _ in range(_REDRAWS):
            odd = self.pieces.are_unusual(regions)
            if not odd.any():
                break
            images[odd], regions[odd] = self.drawn(rng, int(odd.sum()))
        return images, regions


class DcganDiscriminator(nn.Sequential):
    def __init__(self, settings: DcganSettings, size: int, channels: int) -> None:
        super().__init__()
        widths = [channels, *_widths(settings.discriminator_width, settings.discriminator_widest, size)]
        for index, (narrow, wide) in enumerate(pairwise(widths)):
            normed = settings.discriminator_norm == "batch" and index > 0
            self.append(nn.Conv2d(narrow, wide, 4, 2, 1, bias=not normed))
            self.extend(nn.Sequential(*[nn.BatchNorm2d(wide)] * normed, nn.LeakyReLU(0.2, inplace=True)))
        self.append(nn.Conv2d(widths[-1], 1, 4))
        _initialise(self)
        for layer in self if settings.discriminator_norm == "spectral" else ():
            if isinstance(layer, nn.Conv2d):
                spectral_norm(layer)
