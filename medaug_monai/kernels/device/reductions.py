"""Minimum, maximum and mean."""

import torch

from ..operations import Statistics
from .dtypes import to_working


def statistics(tensor: torch.Tensor) -> Statistics:
    values = to_working(tensor)
    values = values[values.isfinite()]
    if not values.numel():
        return Statistics(0.0, 0.0, 0.0)
    low, high = values.aminmax()
    return Statistics(*torch.stack([low, high, low + (values - low).mean()]).tolist())
