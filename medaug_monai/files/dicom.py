"""DICOM files and series. They come out as NIfTI, so none of their tags is ever written."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from .itk import LPS_TO_RAS, channel_first, count_itk, ras_affine
from .limits import checked_count
from .nifti import NiftiEncoder
from .scan import Scan
from .voxel_order import contiguous

_SERIES, _POSITION, _ORIENTATION = "0020|000e", "0020|0032", "0020|0037"
_UNEVEN = 0.05  # of the gap between slices
# SOP classes that hold no image: presentation states, registrations, reports, documents, RT structure sets and plans.
_NO_IMAGE = re.compile(rb"1\.2\.840\.10008\.5\.1\.4\.1\.1\.(11|66|88|104|481\.[3-9])(?!\d)")


def has_dicom_preamble(path: Path) -> bool:
    """Exports often have no suffix. DICOMDIR has the preamble too, but is only an index."""
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM" and path.name.upper() != "DICOMDIR"


def _reader(path: Path) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileName(str(path))
    return reader


def group_series(files: Iterable[Path]) -> list[tuple[Path, ...]]:
    """The slices of each volume together. A radiograph stands alone.

    A file that does not open may be any volume's last slice, so it joins them all, and reading them fails on it.
    """
    groups: dict[object, list[Path]] = defaultdict(list)
    damaged = []
    for path in files:
        reader = _reader(path)
        try:
            reader.ReadImageInformation()
        except RuntimeError:
            with path.open("rb") as file:
                damaged += [] if _NO_IMAGE.search(file.read(512)) else [path]
            continue
        if reader.GetSize()[2] == 1 and all(map(reader.HasMetaDataKey, (_SERIES, _POSITION, _ORIENTATION))):
            # A localiser shares its series with the volume, but not its direction.
            groups[reader.GetMetaData(_SERIES), tuple(np.round(reader.GetDirection(), 2))].append(path)
        else:
            groups[path].append(path)
    if any(len(group) > 1 for group in groups.values()):
        return [(*group, *damaged) if len(group) > 1 else tuple(group) for group in groups.values()]
    return [*map(tuple, groups.values()), *zip(damaged, strict=True)]


def _read_slice(path: Path, slices: int) -> sitk.Image:
    reader = _reader(path)
    try:
        reader.ReadImageInformation()
        checked_count([*reader.GetSize(), reader.GetNumberOfComponents(), slices])
        return reader.Execute()
    except RuntimeError as error:
        raise InputError(f"{path.name} is damaged, or is not a DICOM image") from error


def count_dicom(files: tuple[Path, ...]) -> int:
    return checked_count([len(files), count_itk(files[0], "GDCMImageIO")])


def read_dicom(files: tuple[Path, ...]) -> Scan:
    """In order of position, with the rescale applied. ITK's series reader would hide a missing slice or a tilt."""
    slices = [_read_slice(file, len(files)) for file in files]
    normal = np.reshape(slices[0].GetDirection(), (3, 3))[:, 2]
    slices.sort(key=lambda image: normal @ image.GetOrigin())
    affine = ras_affine(slices[0])
    if len({image.GetSize() for image in slices}) > 1:
        raise InputError("its slices differ in size")
    if len(slices) > 1:
        affine[:3, 2] = LPS_TO_RAS[:3, :3] @ _even_step(np.array([image.GetOrigin() for image in slices]))
    array = np.concatenate([channel_first(image).T for image in slices]).T
    array = contiguous(array[..., 0] if array.shape[3] == 1 else array)
    array = array.astype(np.float32) if array.dtype == np.float64 else array  # a fractional rescale of 16 bits
    return Scan(array, affine, NiftiEncoder.for_grid(array.shape, array.dtype, affine))


def _even_step(positions: np.ndarray) -> np.ndarray:
    step = (positions[-1] - positions[0]) / (len(positions) - 1)
    gaps = np.diff(positions, axis=0)
    lengths = np.linalg.norm(gaps, axis=1)
    if lengths.min() < 1e-3:
        raise InputError("two of its slices share a position: it holds a copy, or several echoes or time points")
    if np.linalg.norm(gaps - step, axis=1).max() > _UNEVEN * np.linalg.norm(step):
        raise InputError(f"its slices are {lengths.min():.3g} to {lengths.max():.3g} mm apart; is one missing?")
    return step
