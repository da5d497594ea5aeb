"""A few numbers that say how an image looks. Pix2PixHD ignores plain noise, so one label map would give one image."""

import torch
from numpy.random import Generator
from torch import Tensor, nn

from medaug_monai import local_mean, normal


def measure_style(images: Tensor, labelled: Tensor, inside: Tensor) -> Tensor:
    """Each channel's mean and log deviation, the slope of the light, and the contrast of what is labelled."""
    weights = (inside + 1e-6) / (inside + 1e-6).sum((2, 3), keepdim=True)

    def mean(values: Tensor) -> Tensor:
        return (values * weights).sum((2, 3), keepdim=True)

    deviation = mean((images - mean(images)).square()).sqrt() + 0.01
    light = ((images - mean(images)) / deviation).mean(1, keepdim=True)
    ramp = torch.linspace(-1, 1, images.shape[2])
    detail, marks = light - local_mean(light, 1), labelled - local_mean(labelled, 1)
    contrast = mean(detail * marks) / (mean(marks * marks) + 1e-4)
    parts = mean(images), deviation.log(), mean(light * ramp), mean(light * ramp[:, None]), contrast
    return torch.cat(parts, 1).flatten(1)


class Styles(nn.Module):
    """A Gaussian fitted to the training images' styles."""

    centre: Tensor
    root: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels, self.length = channels, 2 * channels + 3
        self.register_buffer("centre", torch.zeros(self.length))
        self.register_buffer("root", torch.zeros(self.length, self.length))

    def fit(self, styles: Tensor) -> None:
        variances, directions = torch.linalg.eigh(torch.cov(styles.T, correction=0))
        self.centre.copy_(styles.mean(0))
        self.root.copy_((directions * variances.clamp(min=0).sqrt()).T)

    def draw(self, rng: Generator, count: int) -> Tensor:
        return self.centre + normal(rng, count, self.length, like=self.centre).clamp(-2, 2) @ self.root

    def code(self, styles: Tensor) -> Tensor:
        return (styles - self.centre) / (self.root.norm(dim=0) + 0.01)

    def tones(self, styles: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and deviation that turn the networks' standard values into the image's."""
        mean, log_deviation = styles[:, : 2 * self.channels, None, None].chunk(2, 1)
        return mean, log_deviation.exp()
