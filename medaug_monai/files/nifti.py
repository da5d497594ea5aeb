"""NIfTI 1 and 2. A fourth axis is the channels."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from isal import igzip
from nibabel.volumeutils import array_to_file

from ..errors import InputError
from .limits import checked_count
from .scan import Scan
from .voxel_order import contiguous

# Numbers only. The description, the other text fields and the extensions can all name the patient.
_KEPT_FIELDS = (
    *("pixdim", "xyzt_units", "dim_info", "intent_code", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
)
_MILLIMETRES = {1: 1000, 3: 0.001}  # by the code of the spatial unit
_RGB = np.dtype([("R", "u1"), ("G", "u1"), ("B", "u1")])


@dataclass(frozen=True)
class NiftiEncoder:
    suffix: str
    header: Any
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def for_grid(cls, shape: tuple[int, ...], dtype: np.dtype, affine: np.ndarray) -> NiftiEncoder:
        """For a scanner's channel-first array that had no NIfTI header."""
        header = nibabel.Nifti1Header()
        header.set_data_shape(shape[1:] if shape[0] == 1 else (*shape[1:], 1)[:3] + shape[:1])
        header.set_data_dtype(dtype)
        header.set_qform(affine, code="scanner")
        header.set_sform(affine, code="scanner")
        header.set_xyzt_units("mm")
        return cls(".nii.gz", header)

    def _header_for(self, scan: Scan) -> Any:
        header, old = self.header.copy(), _affine(self.header)
        axes = scan.array.ndim - 1
        header.set_data_shape(scan.array.shape[1:] + self.header.get_data_shape()[axes:])
        header["pixdim"] = self.header["pixdim"]
        header.set_slope_inter(self.slope, self.intercept)
        # A patch only moves the origin. The two forms may differ, so each moves by the same number of voxels.
        start = np.linalg.solve(old, scan.affine)[:, 3].round()  # type: ignore[arg-type]
        if start[:3].any():
            if not (header["qform_code"] or header["sform_code"]):
                header.set_sform(self.header.get_best_affine(), code="aligned")
            header["qoffset_x"], header["qoffset_y"], header["qoffset_z"] = (header.get_qform() @ start)[:3]
            header["srow_x"][3], header["srow_y"][3], header["srow_z"][3] = (header.get_sform() @ start)[:3]
        return header

    def encode(self, scan: Scan) -> bytes:
        header, stream = self._header_for(scan), io.BytesIO()
        header.write_to(stream)
        voxels, dtype = np.moveaxis(scan.array, 0, -1), header.get_data_dtype()
        voxels = np.ascontiguousarray(voxels).view(_RGB) if dtype == _RGB else contiguous(voxels.T).T
        array_to_file(voxels, stream, dtype, header.get_data_offset(), self.intercept, self.slope)
        # ISA-L deflates several times faster than zlib; a fixed time makes equal runs give equal bytes.
        return igzip.compress(stream.getbuffer(), 1, mtime=0) if self.suffix.endswith(".gz") else stream.getvalue()


def _opened(path: Path, suffix: str) -> Any:
    return igzip.open(path) if suffix.endswith(".gz") else path.open("rb")


def _stored_header(path: Path, suffix: str) -> Any:
    with _opened(path, suffix) as file:
        block = file.read(nibabel.Nifti2Header.sizeof_hdr)
    kind = nibabel.Nifti2Header if nibabel.Nifti2Header.may_contain_header(block) else nibabel.Nifti1Header
    return kind(block[: kind.sizeof_hdr])


def count_nifti(path: Path, suffix: str) -> int:
    return checked_count(_stored_header(path, suffix).get_data_shape())


def _affine(header: Any) -> np.ndarray:
    """In millimetres, though the standard also allows metres and microns."""
    scale = _MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1)
    return np.diag([scale, scale, scale, 1]) @ header.get_best_affine()


def read_nifti(path: Path, suffix: str) -> Scan:
    stored = _stored_header(path, suffix)
    start = max(stored.get_data_offset(), stored.single_vox_offset)
    length = checked_count([start]) + checked_count(stored.get_data_shape()) * stored.get_data_dtype().itemsize
    with _opened(path, suffix) as file:
        content = file.read(length + 1)  # no more than the header asks for, but to the end, where gzip's checksum is
    if len(content) < length:
        raise InputError(f"it is cut short, at {len(content):,} of {length:,} bytes")
    is_second_version = isinstance(stored, nibabel.Nifti2Header)
    image: Any = (nibabel.Nifti2Image if is_second_version else nibabel.Nifti1Image).from_bytes(content)
    slope, intercept = float(image.dataobj.slope), float(image.dataobj.inter)
    if (slope, intercept) == (1, 0):  # nibabel would copy it
        voxels = np.ndarray(image.shape, image.get_data_dtype(), content, image.dataobj.offset, order="F")
    else:
        voxels = image.get_fdata(dtype=_scaled_type(image))
    if voxels.ndim < 2 or sum(size > 1 for size in voxels.shape[3:]) > 1:
        raise InputError(f"its shape {voxels.shape} is not a 2D or 3D image with channels")

    header = type(image.header)()
    header.set_data_shape(voxels.shape)
    header.set_data_dtype(image.get_data_dtype().newbyteorder("="))
    for field in _KEPT_FIELDS:
        header[field] = image.header[field]
    if voxels.dtype == _RGB:
        voxels = np.stack([voxels[colour] for colour in "RGB"], axis=-1).reshape(*voxels.shape[:3], 3)
    else:
        voxels = voxels.reshape(*voxels.shape[:3], -1)
    array = np.require(contiguous(np.moveaxis(voxels, -1, 0)), voxels.dtype.newbyteorder("="), ["ALIGNED", "WRITEABLE"])
    return Scan(array, _affine(header), NiftiEncoder(suffix, header, slope, intercept))


def _scaled_type(image: Any) -> np.dtype:
    """The narrowest float from which every stored value can be recovered."""
    return np.promote_types(image.get_data_dtype(), np.float32)
