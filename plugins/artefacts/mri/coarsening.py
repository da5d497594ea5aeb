"""An image as larger voxels would have sampled it, back on its own grid."""

import math
from collections.abc import Mapping

import numpy as np

from medaug_monai import kernel, working_type

from .averaging import Taps, mixed_along


@kernel
def _cells(size: int, width: float, phase: float) -> tuple[Taps, Taps]:
    """The taps that average voxels into cells, and those that interpolate between the cells' centres."""
    first = (1 - phase) * width
    count = max(math.ceil((size - 1e-6 - first) / width), 0) + 1
    voxels = np.empty((math.ceil(min(width, size)) + 1, count), np.int64)
    overlaps, centres = np.empty(voxels.shape), np.empty(count)
    for cell in range(count):
        start, stop = max(first + (cell - 1) * width, 0), first + cell * width if cell < count - 1 else size
        centres[cell] = (start + stop - 1) / 2
        for tap in range(len(voxels)):
            voxel = int(start) + tap
            voxels[tap, cell] = min(voxel, size - 1)
            overlaps[tap, cell] = max(min(voxel + 1, stop) - max(voxel, start), 0) / (stop - start)
    cells, shares, cell = np.empty((2, size), np.int64), np.empty((2, size)), 0
    for voxel in range(size):
        while cell < count - 1 and centres[cell + 1] <= voxel:
            cell += 1
        share = max(voxel - centres[cell], 0) / (centres[cell + 1] - centres[cell]) if cell < count - 1 else 0.0
        cells[0, voxel], cells[1, voxel] = cell, min(cell + 1, count - 1)
        shares[0, voxel], shares[1, voxel] = 1 - share, share
    return (voxels, overlaps), (cells, shares)


def coarsened(values: np.ndarray, widths: Mapping[int, float], phase: float) -> np.ndarray:
    """Averages over cells `widths[axis]` voxels wide, then interpolates linearly between the cells' centres.

    The first cell is cut short by `phase` of its width.
    """
    sizes, real, dtype = values.shape[1:], working_type(values.dtype), values.dtype
    axes = [axis for axis, width in sorted(widths.items()) if width > 1 + 1e-6 and sizes[axis] > 1]
    taps = {axis: _cells(sizes[axis], float(widths[axis]), float(phase)) for axis in axes}
    # Down along the outer axes, down and up along the innermost, which is the slowest, then up along the others.
    passes = [(axis, taps[axis][:1]) for axis in axes[:-1]] + [(axis, taps[axis]) for axis in axes[-1:]]
    passes += [(axis, taps[axis][1:]) for axis in reversed(axes[:-1])]
    for number, (axis, stages) in enumerate(passes, 1):
        values = mixed_along(values, axis, *stages, dtype=dtype if number == len(passes) else real)
    return values
