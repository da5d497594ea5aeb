"""Opens a scan of any supported format, and checks that a label really belongs to its image."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..plan.grid import Grid
from . import suffixes
from .dicom import count_dicom, read_dicom
from .itk import count_itk, read_itk
from .nifti import count_nifti, read_nifti
from .pictures import count_picture, read_picture, turned_upright
from .scan import Scan, Source
from .suffixes import split_suffix
from .swaps import refuse_swap


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has its own errors for a damaged file
        cause = str(error).strip().splitlines()[-1:] or [type(error).__name__]
        raise InputError(f"cannot read {source}: {cause[0]}") from error


def count_values(source: Source) -> int:
    """From the header alone."""
    path, suffix = source.files[0], split_suffix(source.files[0])[1]
    with _reading(source):
        if source.is_dicom:
            return count_dicom(source.files)
        if suffix in suffixes.NIFTI:
            return len(source.files) * count_nifti(path, suffix)
        return len(source.files) * (count_itk(path) if suffix in suffixes.ITK else count_picture(path))


def _read_one(source: Source, is_label: bool) -> Scan:
    path, suffix = source.files[0], split_suffix(source.files[0])[1]
    with _reading(source):
        if source.is_dicom:
            return read_dicom(source.files)
        if suffix in suffixes.NIFTI:
            return read_nifti(path, suffix)
        return read_itk(path, suffix) if suffix in suffixes.ITK else read_picture(path, suffix, is_label)


def read_channels(source: Source, is_label: bool = False) -> list[Scan]:
    """A scan for each channel file, all on one grid."""
    scans = [_read_one(channel, is_label) for channel in source.channels]
    for scan, channel in zip(scans[1:], source.channels[1:], strict=True):
        _check_grid(scan, channel, scans[0], source.channels[0])
    return scans


def read(source: Source, is_label: bool = False) -> Scan:
    first, *others = scans = read_channels(source, is_label)
    return replace(first, array=np.concatenate([scan.array for scan in scans])) if others else first


def share_a_grid(scan: Scan, other: Scan) -> bool:
    shape = scan.array.shape[1:]
    if other.array.shape[1:] != shape:
        return False
    return scan.affine is None or other.affine is None or Grid(shape, scan.affine).coincides(Grid(shape, other.affine))


def _check_grid(scan: Scan, source: Source, image: Scan, image_source: Source) -> None:
    shape = image.array.shape[1:]
    if scan.array.shape[1:] != shape:
        raise InputError(f"{image_source} is {shape} but {source} is {scan.array.shape[1:]}; resample one of them")
    if not share_a_grid(image, scan):
        raise InputError(f"{image_source} and {source} lie differently in space; resample one onto the other")


def read_mask(source: Source, image: Scan, image_source: Source) -> Scan:
    """A label or field of view, which must lie on the image's grid."""
    refuse_swap(image, image_source, source, read)
    mask, shape = read(source, is_label=True), image.array.shape[1:]
    if image.exif_orientation in range(2, 9) and mask.exif_orientation == 1:
        if image.exif_orientation < 5 or shape[0] == shape[1]:
            raise InputError(
                f"{image_source} has an EXIF rotation and {source} has none, so the mask could lie either way up; "
                "save the image upright, or without its EXIF data"
            )
        if mask.array.shape[1:] == shape[::-1]:  # drawn on the stored pixels
            mask = turned_upright(mask, image.exif_orientation)
    if mask.array.shape[1:] == (*shape, 1):  # as segmentation tools save the label of a 2D image
        mask = mask.held_as(mask.array[..., 0], lambda array: array[..., np.newaxis])
    _check_grid(mask, source, image, image_source)
    return mask
