"""The formats, by the suffixes of their files."""

from pathlib import PurePath

NIFTI = (".nii.gz", ".nii")
ITK = (".nrrd", ".nhdr", ".mha", ".mhd")
PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp", ".webp")
DICOM = (".dcm", ".dicom", ".ima")
_ALL = NIFTI + ITK + PICTURES + DICOM


def split_suffix(name: str | PurePath) -> tuple[str, str]:
    """The name without its format's suffix, and that suffix in lower case: empty if it has none that we know."""
    name = str(name)
    suffix = next((suffix for suffix in _ALL if name.lower().endswith(suffix)), "")
    return name[: len(name) - len(suffix)], suffix
