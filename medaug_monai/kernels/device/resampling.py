"""Linear and nearest-neighbour resampling, by indexing: `grid_sample` would round large label ids."""

import numpy as np
import torch

from ..operations import Sampling
from .dtypes import saturate, to_working

_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}  # torch cannot index most unsigned types


def _source_points(sampling: Sampling, device: torch.device) -> list[torch.Tensor]:
    """One tensor of source indices for each axis, in the output's shape."""
    ranges = [torch.arange(size, device=device, dtype=torch.float32) for size in sampling.shape]
    grid = torch.meshgrid(*ranges, indexing="ij")
    points = [
        torch.stack([slope * along for slope, along in zip(row, grid, strict=False)]).sum(0) + row[-1]
        for row in sampling.matrix.tolist()
    ]
    if sampling.offsets is None:
        return points
    offsets = torch.as_tensor(sampling.offsets, dtype=torch.float32, device=device)
    for axis, step in enumerate(sampling.steps[:-1], 1):
        node, last = ranges[axis - 1] / step, offsets.shape[axis] - 1
        before, after = (offsets.index_select(axis, (node.long() + side).clamp(max=last)) for side in (0, 1))
        offsets = before.lerp(after, node.frac().view(-1, *[1] * (len(ranges) - axis)))
    return [point + offset for point, offset in zip(points, offsets, strict=True)]


def _fetch(tensor: torch.Tensor, indices: list[torch.Tensor]) -> torch.Tensor:
    where: list[slice | torch.Tensor] = [slice(None), *indices]
    return tensor.view(_SIGNED[tensor.element_size()])[tuple(where)]


def _interpolate(tensor: torch.Tensor, points: list[torch.Tensor], chosen: list[torch.Tensor]) -> torch.Tensor:
    """Blends along the next axis, for the indices already `chosen` along the earlier ones."""
    axis = len(chosen)
    if axis == len(points):
        return to_working(_fetch(tensor, chosen).view(tensor.dtype))
    before = points[axis].long()
    after = (before + 1).clamp(max=tensor.shape[axis + 1] - 1)
    near, far = (_interpolate(tensor, points, [*chosen, index]) for index in (before, after))
    return near.lerp(far, points[axis].frac().to(near.dtype))


def warp(tensor: torch.Tensor, sampling: Sampling, fill: float, nearest: bool) -> torch.Tensor:
    points = _source_points(sampling, tensor.device)
    inside = torch.ones(sampling.shape, dtype=torch.bool, device=tensor.device)
    for axis, margin in enumerate(np.broadcast_to(sampling.margin, len(points)).tolist()):
        last = tensor.shape[axis + 1] - 1
        inside &= (points[axis] >= -margin) & (points[axis] < last + margin)
        points[axis] = points[axis].clamp(0, last)
    if nearest:
        bits = _fetch(tensor, [(point + 0.5).long() for point in points])
        fill_bits = torch.tensor([fill], dtype=tensor.dtype).view(bits.dtype).item()
        return bits.masked_fill(~inside, fill_bits).view(tensor.dtype)
    return saturate(_interpolate(tensor, points, []).masked_fill(~inside, fill), tensor.dtype).to(tensor.dtype)
