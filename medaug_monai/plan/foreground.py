"""Finds a labelled voxel without listing them all."""

from collections.abc import Iterator

import numpy as np

from ..kernels import Array

_PROBES = 2048


def foreground_voxels(label: Array, rng: np.random.Generator, count: int) -> Iterator[np.ndarray]:
    """Up to `count` indices, each uniform over the non-zero voxels.

    As in MONAI, the first of several channels is the background. Random probes find any but a tiny structure.
    """
    classes = label[1:] if len(label) > 1 else label

    def labelled(*where: object) -> np.ndarray:
        mask = classes[(slice(None), *where)] != 0
        mask = mask[0] if len(mask) == 1 else mask.any(0)
        return mask if isinstance(mask, np.ndarray) else mask.cpu().numpy()

    probes = rng.integers(0, classes.shape[1:], (_PROBES, classes.ndim - 1))
    hits = labelled(*probes.T)
    yield from probes[hits][:count]
    if hits.sum() >= count:
        return
    sizes = np.array([np.count_nonzero(labelled(index)) for index in range(classes.shape[1])])
    for _ in range(count - hits.sum() if sizes.any() else 0):
        index = rng.choice(len(sizes), p=sizes / sizes.sum())
        yield np.append(index, rng.choice(np.argwhere(labelled(index))))
