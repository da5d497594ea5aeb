"""A second sample, held in the first under prefixed keys: `partner_image` beside `image`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from monai.data import Dataset
from monai.transforms import apply_transform

from medaug_monai import InputError, Plan

PREFIX = "partner_"


class PartnerDataset(Dataset):
    """Gives each item of a dataset a random other one as its partner, calls `transform`, and drops the partner again.

    Both come through the dataset's own transforms first. Items that are lists of patches are paired patch by patch.
    """

    def __init__(self, data: Sequence[Any], transform: Callable[..., Any]) -> None:
        super().__init__(data, transform)

    def _transform(self, index: int) -> Any:
        # Every loader seeds torch anew in each worker and epoch.
        other = (index + int(torch.randint(1, max(len(self.data), 2), ()))) % len(self.data)
        item, partner = self.data[index], self.data[other]
        if isinstance(item, Mapping):
            return self._mixed(item, partner)
        results = [self._mixed(patch, partner[number % len(partner)]) for number, patch in enumerate(item)]
        return [patch for result in results for patch in (result if isinstance(result, list) else [result])]

    def _mixed(self, item: Mapping[Any, Any], partner: Mapping[Any, Any]) -> Any:
        added = {f"{PREFIX}{key}": value for key, value in partner.items()}

        def alone(result: Mapping[Any, Any]) -> dict[Any, Any]:
            return {key: value for key, value in result.items() if key not in added}

        mixed: Any = apply_transform(self.transform, {**item, **added})
        return list(map(alone, mixed)) if isinstance(mixed, list) else alone(mixed)


def as_array(name: str, value: Any) -> np.ndarray:
    if getattr(value, "pending_operations", None):
        raise InputError(f"{name!r} has lazy operations pending; put ApplyPendingd first")
    if hasattr(value, "GetSpacing"):
        raise InputError(
            f"{name!r} is an ITK image, but a partner must be a channel-first array or tensor; "
            "LoadImaged(..., ensure_channel_first=True) gives one"
        )
    if not isinstance(value, torch.Tensor):
        return np.asarray(value)
    tensor = value.as_subclass(torch.Tensor).detach().cpu()
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()


def partner_of(plan: Plan, prefix: str, key: str) -> np.ndarray:
    """Not to be written to."""
    name = prefix + key
    if name not in plan.others:
        raise InputError(
            f"the sample needs another one's {key!r} as {name!r}, left out of keys; "
            "medaug_plugins.artefacts.partners.PartnerDataset adds it"
        )
    return as_array(name, plan.others[name])
