"""Point-wise operations. Noise comes from the same hash as on the CPU, so a record means the same on both."""

import math
from collections.abc import Sequence

import torch

from ..operations import Clip, Function, HueSaturation, Linear, Noise, PointOperation, Power
from .dtypes import saturate, to_working

_WORD = 0xFFFFFFFF  # torch has no arithmetic on uint32


def _scramble(x: torch.Tensor) -> torch.Tensor:
    x = (x ^ x >> 16) * 0x21F0AAAD & _WORD
    return (x ^ x >> 15) * 0x735A2D97 & _WORD


def _signed_uniform(voxels: int, keys: torch.Tensor) -> torch.Tensor:
    index = torch.arange(voxels, device=keys.device)
    bits = _scramble(_scramble(index + keys[:, :1] & _WORD) ^ keys[:, 1:2])
    return (bits.to(torch.int32) >> 8 | 1).float() * 2.0**-23


def _poisson_counts(mean: torch.Tensor, uniform: torch.Tensor, z: torch.Tensor) -> torch.Tensor:
    few = mean.clamp(max=8)
    term, left, count = (-few).exp(), 0.5 + 0.5 * uniform, torch.zeros_like(mean)
    for k in range(1, 25):
        left = left - term
        count += left > 0
        term = term * few / k
    many = (mean + mean.sqrt() * z + (2 + z * z) / 6 - z * (2 + z * z) / (72 * mean.sqrt())).floor().clamp(min=0)
    return torch.where(mean < 8, count, many)


def _noise(values: torch.Tensor, noise: Noise) -> torch.Tensor:
    keys = torch.tensor(noise.hash_keys(len(values)).tolist(), device=values.device)
    uniform = _signed_uniform(values.shape[1], keys)
    if noise.kind == "salt_and_pepper":
        extreme = noise.low + noise.span * (uniform > 0).to(values.dtype)
        return torch.where(uniform.abs() < noise.strength, extreme, values)
    normal = math.sqrt(2) * uniform.erfinv()
    if noise.kind == "gaussian":
        return values + noise.strength * noise.span * normal
    if noise.kind == "speckle":
        return values + (values - noise.low) * noise.strength * normal
    signal = ((values - noise.low) / noise.span).clamp(min=0)
    if noise.kind == "rician":
        imaginary = noise.strength * math.sqrt(2) * _signed_uniform(values.shape[1], keys[:, 2:]).erfinv()
        noisy = (signal + noise.strength * normal).hypot(imaginary)
    else:
        noisy = _poisson_counts(signal / noise.strength**2, uniform, normal) * noise.strength**2
    return values + noise.span * (noisy - signal)


def _hue_saturation(values: torch.Tensor, change: HueSaturation) -> torch.Tensor:
    red, green, blue = values
    least, value = values.aminmax(dim=0)
    chroma = value - least
    others = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = torch.where(value == red, green - blue, others) / chroma.clamp(min=1e-30) + change.degrees / 60
    chroma = (chroma * change.factor).minimum((value - change.low).maximum(chroma))
    position = (hue + values.new_tensor([[5], [3], [1]])) % 6
    return value - chroma * position.minimum(4 - position).clamp(0, 1)


def _apply(values: torch.Tensor, operation: PointOperation) -> torch.Tensor:
    match operation:
        case Linear(scale, offset):
            return values * scale + offset
        case Clip(low, high, whole):
            return values.clamp(low, high).round() if whole else values.clamp(low, high)
        case Power(exponent, low, span):
            return torch.where(values > low, low + span * ((values - low) / span) ** exponent, values)
        case Noise():
            return _noise(values, operation)
        case HueSaturation():
            return _hue_saturation(values, operation)
        case Function(function):  # NumPy code, so it has to visit the host
            return values.new_tensor(function(values.cpu().numpy().copy()))
    raise TypeError(f"{operation!r} is not a point-wise operation")


def pointwise(tensor: torch.Tensor, operations: Sequence[PointOperation], in_place: bool = False) -> torch.Tensor:
    values = to_working(tensor).reshape(len(tensor), -1)
    for operation in operations:
        values = saturate(_apply(values, operation), tensor.dtype)
    return values.to(tensor.dtype).reshape(tensor.shape)
