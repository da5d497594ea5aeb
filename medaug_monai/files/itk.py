"""NRRD and MetaImage, and the pictures that Pillow would truncate, through SimpleITK."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from .limits import checked_count
from .scan import Scan
from .voxel_order import contiguous

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # its own inverse
_ONE_FILE = {".nhdr": ".nrrd", ".mhd": ".mha"}  # a header apart from its data cannot appear whole

sitk.ProcessObject.SetGlobalWarningDisplay(False)


@dataclass(frozen=True)
class ItkEncoder:
    suffix: str
    spacing: tuple[float, ...]
    direction: tuple[float, ...]

    def encode(self, scan: Scan) -> bytes:
        has_channels = len(scan.array) > 1 or scan.alpha is not None
        array = scan.array if scan.alpha is None else np.concatenate([scan.array, scan.alpha])
        image = sitk.GetImageFromArray(array.T if has_channels else contiguous(array[0].T), isVector=has_channels)
        image.SetSpacing(self.spacing)
        image.SetDirection(self.direction)
        if scan.affine is not None:
            image.SetOrigin((LPS_TO_RAS @ scan.affine)[: image.GetDimension(), 3].tolist())
        with tempfile.TemporaryDirectory() as folder:  # SimpleITK writes only to files
            file = Path(folder, f"scan{self.suffix}")
            sitk.WriteImage(image, file, useCompression=True, compressionLevel=1)
            return file.read_bytes()


def channel_first(image: sitk.Image) -> np.ndarray:
    array = sitk.GetArrayViewFromImage(image).T
    return np.require(
        contiguous(array if image.GetNumberOfComponentsPerPixel() > 1 else array[None]), None, ["OWNDATA"]
    )


def ras_affine(image: sitk.Image) -> np.ndarray:
    axes, affine = image.GetDimension(), np.eye(4)
    affine[:axes, :axes] = np.reshape(image.GetDirection(), (axes, axes)) * image.GetSpacing()
    affine[:axes, 3] = image.GetOrigin()
    return LPS_TO_RAS @ affine


def count_itk(path: Path, image_io: str = "") -> int:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return checked_count([*reader.GetSize(), reader.GetNumberOfComponents()])


def read_itk(path: Path, suffix: str, is_picture: bool = False) -> Scan:
    count_itk(path)
    image = sitk.ReadImage(path)
    if image.GetDimension() > 3:
        raise InputError(f"it has {image.GetDimension()} spatial axes; images are 2D or 3D")
    array = channel_first(image)
    encoder = ItkEncoder(_ONE_FILE.get(suffix, suffix), image.GetSpacing(), image.GetDirection())
    if not is_picture:
        return Scan(array, ras_affine(image), encoder)
    return Scan(array[:-1], None, encoder, array[-1:]) if len(array) in (2, 4) else Scan(array, None, encoder)
