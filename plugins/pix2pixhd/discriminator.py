from typing import Any

import torch
from monai.networks.nets import PatchDiscriminator
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from medaug_monai import local_mean

_TEXTURE_GAIN = 8  # a discriminator under spectral norm could not see faint texture at its true strength


def with_texture(images: Tensor) -> Tensor:
    """Twice the channels: the images, then their fine detail."""
    return torch.cat([images, _TEXTURE_GAIN * (images - local_mean(images, 2))], 1)


class MultiscaleDiscriminator(nn.Module):
    """Identical patch discriminators, each fed an average-pooled copy of the last one's input."""

    def __init__(self, width: int, kind_of_norm: str, channels: int, side: int, scales: int) -> None:
        super().__init__()
        is_spectral = kind_of_norm == "spectral"
        norm: Any = None if is_spectral else kind_of_norm
        self.scales = nn.ModuleList(
            PatchDiscriminator(2, width, channels, norm=norm, bias=is_spectral, padding=2)
            for scale in range(scales)
            if side >> scale >= 32
        )
        for layer in list(self.modules()) if is_spectral else ():
            if isinstance(layer, nn.Conv2d):
                spectral_norm(layer)

    def forward(self, pictures: Tensor) -> list[list[Tensor]]:
        """For each scale, every layer's features and then the scores."""
        pictures, outputs = pictures.contiguous(memory_format=torch.channels_last), []
        for index, scale in enumerate(self.scales):
            pictures = functional.avg_pool2d(pictures, 3, 2, 1, count_include_pad=False) if index else pictures
            outputs.append(scale(pictures))
        return outputs
