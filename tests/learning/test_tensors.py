import pytest
import torch
from torch import nn

from medaug_monai import convolve_doubled


@pytest.mark.parametrize("shape", [(2, 3, 9, 12), (1, 3, 2, 2)])
@pytest.mark.parametrize("padding", ["zeros", "reflect"])
def test_convolving_doubled_is_enlarging_then_convolving(shape, padding):
    layer, features = nn.Conv2d(3, 5, 3, padding=1, padding_mode=padding), torch.randn(shape, requires_grad=True)
    results = convolve_doubled(layer, features), layer(features.repeat_interleave(2, 2).repeat_interleave(2, 3))
    torch.testing.assert_close(*results)
    slopes = (torch.autograd.grad(result.square().mean(), [features, layer.weight]) for result in results)
    torch.testing.assert_close(*slopes)
