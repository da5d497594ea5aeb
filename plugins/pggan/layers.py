import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_GROUP = 4


class Equalised(nn.Module):
    """A convolution, or with no `kernel` a dense layer, scaled as it runs so that all weights learn equally fast."""

    def __init__(self, inputs: int, outputs: int, kernel: int | None = 3, gain: float = 2**0.5, dilation: int = 1):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs, *[kernel] * 2 if kernel else ()))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.scale, self.dilation = gain / math.sqrt(self.weight[0].numel()), dilation

    def forward(self, features: Tensor) -> Tensor:
        weight = self.weight * self.scale
        if weight.ndim == 2:
            return functional.linear(features, weight, self.bias)
        return functional.conv2d(features, weight, self.bias, 1, weight.shape[2] // 2 * self.dilation, self.dilation)


def activated(features: Tensor) -> Tensor:
    """In place, since fresh memory costs more than the sums."""
    return functional.leaky_relu_(features, 0.2)


def pixel_norm(features: Tensor) -> Tensor:
    last = features.movedim(1, -1)  # as they lie in memory, which keeps the gradients there too
    return (last * ((last * last).mean(-1, keepdim=True) + 1e-8).rsqrt()).movedim(-1, 1)


def with_minibatch_deviation(features: Tensor) -> Tensor:
    """Adds a channel that holds how much each group of four samples varies, which exposes a collapsed generator."""
    groups = features.float().unflatten(0, (-1, math.gcd(_GROUP, len(features))))
    deviation = (groups.var(1, correction=0) + 1e-8).sqrt().mean((1, 2, 3)).repeat_interleave(groups.shape[1])
    return torch.cat([features, deviation.to(features.dtype).view(-1, 1, 1, 1).expand_as(features[:, :1])], 1)


def doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2, mode="bilinear")


def halved(maps: Tensor) -> Tensor:
    return functional.avg_pool2d(maps, 2)
