"""SMANet (Bonechi et al., arXiv:1911.09026), reconstructed: the widths and dilation rates are our own."""

from typing import Literal

import torch
from monai.networks.nets import ResNet
from torch import Tensor, nn
from torch.nn import functional

from ..learning.pretrained import as_imagenet, resnet
from ..learning.tensors import local_mean, resized

Encoder = Literal["small", "resnet18", "resnet50"]
_BINS = (1, 2, 3, 6)
_RATES = (1, 2, 4)


def _convolution(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2 * dilation, dilation=dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _dilate(stage: nn.Module, dilation: int) -> None:
    for layer in stage.modules():
        if isinstance(layer, nn.Conv2d):
            layer.stride = 1, 1
            if layer.kernel_size == (3, 3):
                layer.dilation = layer.padding = dilation, dilation


def _every_other_pixel(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][:, :, ::2, ::2].contiguous(memory_format=torch.channels_last)


def _subsample_first(encoder: nn.Module) -> None:
    """The same sums. On AVX2, training torch's strided 1x1 convolution on under 8 channels corrupts memory."""
    for layer in encoder.modules():
        if isinstance(layer, nn.Conv2d) and (layer.kernel_size, layer.stride) == ((1, 1), (2, 2)):
            layer.stride = 1, 1
            layer.register_forward_pre_hook(_every_other_pixel)


def _local_contrast(images: Tensor) -> Tensor:
    """Detail as a share of the detail nearby, which is the same in a dim periphery and under another camera."""
    detail = images - local_mean(images, 3)
    return (detail / (local_mean(detail.abs(), 6) + 0.004)).clamp(-4, 4)


class _AttendedPyramid(nn.Module):
    """Pyramid pooling, whose scales are weighted at each pixel by softmax maps from parallel atrous convolutions.

    Cells have a fixed size, that of a training patch's bins, so a larger window sees what training saw.
    """

    def __init__(self, inputs: int, width: int, patch: int) -> None:
        super().__init__()
        self.cells = [max(1, round(patch / bins)) for bins in _BINS]
        self.reduce = _convolution(inputs, width, 1)
        self.scales = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in _BINS)
        self.atrous = nn.ModuleList(nn.Conv2d(width, 16, 3, padding=rate, dilation=rate) for rate in _RATES)
        self.attention = nn.Conv2d(16, len(_BINS), 1)
        self.join = _convolution(2 * width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        features = self.reduce(features)
        weights = self.attention(sum(branch(features).relu() for branch in self.atrous)).softmax(1)
        context = torch.zeros_like(features)
        for index, (cell, scale) in enumerate(zip(self.cells, self.scales, strict=True)):
            pooled = functional.avg_pool2d(features, [min(cell, side) for side in features.shape[2:]], ceil_mode=True)
            weight = weights[:, index, None].to(features.dtype)
            context = context + weight * resized(scale(pooled).relu(), features.shape[2:])
        return self.join(torch.cat([features, context], 1))


class _Up(nn.Module):
    """One decoder step: upsamples, and adds the encoder's features of that size."""

    def __init__(self, inputs: int, early: int, outputs: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(inputs, outputs, 1)
        self.match = nn.Identity() if early == outputs else nn.Conv2d(early, outputs, 1)
        self.join = nn.Sequential(_convolution(outputs, outputs), _convolution(outputs, outputs))

    def forward(self, features: Tensor, early: Tensor) -> Tensor:
        return self.join(resized(self.narrow(features), early.shape[2:]) + self.match(early))


class SMANet(nn.Module):
    """Gives each pixel's class logits, for images with values from 0 to 1.

    Args:
        in_channels: The images' channels.
        out_channels: The classes, background included.
        encoder: `small` keeps full resolution in its first stage and a quarter in its last. The ResNets reach an
            eighth, with their last two stages dilated, and get a separate branch of full-resolution features.
        width: The channels at full resolution. All of the small encoder and the decoder scale with it.
        patch: The side of the patches that it is trained on.
    """

    def __init__(
        self, in_channels: int = 3, out_channels: int = 2, encoder: Encoder = "small", width: int = 16, patch: int = 128
    ) -> None:
        super().__init__()
        self.detail: nn.Module | None = None
        if encoder == "small":
            widths = [width, 2 * width, 3 * width, 3 * width]
            self.encoder = ResNet("basic", [1] * 4, widths, 2, 2 * in_channels, 3, no_max_pool=True, feed_forward=False)
            _dilate(self.encoder.layer4, 2)
            _subsample_first(self.encoder)
            deep, middle, self.stride = widths[3], widths[1], 4
        else:
            self.encoder = resnet(encoder)
            _dilate(self.encoder.layer3, 2)
            _dilate(self.encoder.layer4, 4)
            self.detail = nn.Sequential(_convolution(2 * in_channels, width), _convolution(width, width))
            deep, middle, self.stride = self.encoder.in_planes, 64, 8
        context = min(deep, 8 * width)
        self.pyramid = _AttendedPyramid(deep, context, patch // self.stride)
        self.to_half, self.to_full = _Up(context, middle, 2 * width), _Up(2 * width, width, width)
        self.classify = nn.Conv2d(width, out_channels, 1)

    def forward(self, images: Tensor) -> Tensor:
        # A side that the stride does not divide would be stretched on the way up, which displaces the prediction.
        width, height = images.shape[2:]
        padded = functional.pad(images, [0, -height % self.stride, 0, -width % self.stride], mode="replicate")
        return self._logits(padded)[:, :, :width, :height]

    def _logits(self, images: Tensor) -> Tensor:
        inputs = torch.cat([images - 0.4, _local_contrast(images)], 1)
        inputs, encoder = inputs.contiguous(memory_format=torch.channels_last), self.encoder
        stem = encoder.act(encoder.bn1(encoder.conv1(inputs if self.detail is None else as_imagenet(images))))
        if self.detail is None:
            full = encoder.layer1(stem)
            half = deep = encoder.layer2(full)
        else:
            full, half, deep = self.detail(inputs), stem, encoder.layer2(encoder.layer1(encoder.maxpool(stem)))
        context = self.pyramid(encoder.layer4(encoder.layer3(deep)))
        return self.classify(self.to_full(self.to_half(context, half), full))
