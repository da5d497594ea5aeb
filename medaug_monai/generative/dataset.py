"""Synthetic pairs as a dataset."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from monai.data import Dataset, MetaTensor
from monai.transforms import apply_transform

from ..learning.labels import to_values
from ..transforms.seeding import generator_for_name
from .bundle import Bundle
from .making import Maker


class SyntheticPairs(Dataset):
    """`count` dictionaries of `image` and `label`, as `LoadImaged` would read the files of `medaug generate`.

    Each is made when it is asked for, from `seed` and its index alone.
    """

    def __init__(
        self, bundle: str | os.PathLike[str], count: int, transform: Callable[..., Any] | None = None, seed: int = 0
    ) -> None:
        super().__init__(range(count), transform)
        self.bundle, self.seed = bundle, seed
        Maker(Bundle.named(bundle), "sample")  # fails now, and loads before workers fork

    def _transform(self, index: int) -> Any:
        bundle = Bundle.named(self.bundle)
        unit, indices = Maker(bundle, "sample").pair(generator_for_name(self.seed, self.data[index]))
        arrays = {"image": bundle.form.from_unit(unit), "label": to_values(indices, bundle.form.classes)}
        meta = {"original_channel_dim": 0}
        pair = {
            key: MetaTensor(torch.from_numpy(array.astype(np.float32)), meta=dict(meta))
            for key, array in arrays.items()
        }
        return apply_transform(self.transform, pair)
