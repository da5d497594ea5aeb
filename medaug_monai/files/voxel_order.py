"""Files hold voxels with axis 0 fastest, and arrays with it slowest. The kernels' copy would load torch."""

import numpy as np


def contiguous(voxels: np.ndarray) -> np.ndarray:
    """As `np.ascontiguousarray`, and several times as fast for (..., x, y, z) that lies in the opposite order."""
    if voxels.flags.c_contiguous or voxels.ndim < 3:
        return np.ascontiguousarray(voxels)
    result = np.empty(voxels.shape, voxels.dtype)
    for y in range(voxels.shape[-2]):
        # Gathered first, a plane is turned within the cache. In place, each of its rows lies on another page.
        result[..., y, :] = voxels[..., y, :].copy(order="K")
    return result
