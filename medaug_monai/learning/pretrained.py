"""Weights from the Hugging Face hub, and timm's ImageNet ResNets in MONAI's classes, with no torchvision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import torch
from huggingface_hub import hf_hub_download
from monai.networks.nets import ResNet
from safetensors.torch import load_file
from torch import Tensor

from ..errors import InputError

ResNetName = Literal["resnet18", "resnet50"]
_LAYOUTS = {"resnet18": ("basic", [2, 2, 2, 2]), "resnet50": ("bottleneck", [3, 4, 6, 3])}
_downloaded = cache(hf_hub_download)  # a sweep loads the same weights again and again, and asks the hub once


def resnet(name: ResNetName) -> ResNet:
    """With random weights, and no classifier."""
    block, depths = _LAYOUTS[name]
    return ResNet(block, depths, [64, 128, 256, 512], 2, 3, conv1_t_stride=2, feed_forward=False, bias_downsample=False)


@contextmanager
def hub_weights(repository: str, file: str | Path | None, option: str) -> Iterator[dict[str, Tensor]]:
    """From a safetensors `file`, or else from the hub. A failure to fetch or to use them becomes one message."""
    try:
        yield load_file(Path(file).expanduser() if file else _downloaded(repository, "model.safetensors"))
    except Exception as error:  # the hub's client, safetensors and torch each have their own
        advice = f"; save model.safetensors of {repository} and name it in {option}" * (not file)
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(
            f"cannot load the weights of {repository} from {file or 'the hub'}: {cause}{advice}"
        ) from error


def load_imagenet(network: ResNet, name: ResNetName, file: str | None = None) -> None:
    with hub_weights(f"timm/{name}.a1_in1k", file, "the setting `weights`") as weights:
        network.load_state_dict({key: value for key, value in weights.items() if not key.startswith("fc.")})


@cache
@torch.inference_mode(False)
def _imagenet_tones(device: torch.device) -> Tensor:
    return torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device)[..., None, None]


def as_imagenet(images: Tensor) -> Tensor:
    """From values between 0 and 1. Any channel count but three is shown as grey."""
    mean, deviation = _imagenet_tones(images.device)
    return ((images if images.shape[1] == 3 else images.mean(1, keepdim=True)) - mean) / deviation
