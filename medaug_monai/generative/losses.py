"""Losses that several families use."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..learning.pretrained import as_imagenet, load_imagenet, resnet


def gradient_penalty(critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    """WGAN-GP: how far the critic's slope is from 1, at `mix` of the way from each real sample to a fake one."""
    between = torch.lerp(real.float(), fake.float(), mix.view(-1, 1, 1, 1)).detach().requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (torch.linalg.vector_norm(slope.float(), dim=(1, 2, 3)) - 1).square().mean()


def least_squares(scores: Tensor, are_real: bool) -> Tensor:
    return (scores.float() - float(are_real)).square().mean()


def feature_distance(fake: Sequence[Tensor], real: Sequence[Tensor]) -> Tensor:
    """The mean absolute difference, averaged over layers. Only `fake` is moved."""
    distances = [functional.l1_loss(one, other.detach()) for one, other in zip(fake, real, strict=True)]
    return torch.stack(distances).float().mean()


class PerceptualLoss(nn.Module):
    """Compares images from 0 to 1 in the first `stages` of an ImageNet ResNet-18."""

    def __init__(self, stages: int, weights: str | None = None) -> None:
        super().__init__()
        network = resnet("resnet18")
        load_imagenet(network, "resnet18", weights)
        stem, first = (
            nn.Sequential(network.conv1, network.bn1, nn.ReLU()),
            nn.Sequential(network.maxpool, network.layer1),
        )
        self.stages = nn.ModuleList([stem, first, network.layer2, network.layer3, network.layer4][:stages])
        self.eval().requires_grad_(False)

    def _features(self, images: Tensor) -> list[Tensor]:
        features = [as_imagenet(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

    def forward(self, fake: Tensor, real: Tensor) -> Tensor:
        return feature_distance(self._features(fake), self._features(real))
