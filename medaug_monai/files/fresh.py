"""Scans for arrays that came from no file: PNG where it can hold them, else NIfTI."""

import numpy as np

from .nifti import NiftiEncoder
from .pictures import PictureEncoder
from .scan import Scan


def fresh_scan(array: np.ndarray, affine: np.ndarray | None = None) -> Scan:
    if affine is None and (len(array), array.dtype.name) in ((1, "uint8"), (3, "uint8"), (1, "uint16")):
        return Scan(array, None, PictureEncoder(".png", mode="", is_label=False))
    affine = np.eye(4) if affine is None else affine
    return Scan(array, affine, NiftiEncoder.for_grid(array.shape, array.dtype, affine))
