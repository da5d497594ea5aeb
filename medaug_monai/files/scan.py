"""A file's voxels, with just enough of its header to write others like it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np


class Encoder(Protocol):
    """Writes in the source's format and dtype. It holds only named header fields, so no patient detail can pass."""

    @property
    def suffix(self) -> str: ...

    def encode(self, scan: Scan) -> bytes: ...


class _Undoing:
    def __init__(self, encoder: Encoder, undo: Callable[[np.ndarray], np.ndarray]) -> None:
        self.suffix, self._encoder, self._undo = encoder.suffix, encoder, undo

    def encode(self, scan: Scan) -> bytes:
        return self._encoder.encode(replace(scan, array=self._undo(scan.array)))


@dataclass(frozen=True)
class Scan:
    array: np.ndarray  # channel-first; a picture's axis 0 is horizontal, as in MONAI's loader
    affine: np.ndarray | None  # 4x4, to RAS millimetres; None for a picture
    encoder: Encoder
    alpha: np.ndarray | None = None  # follows the geometry, but no intensity step
    exif_orientation: int = 1  # how the stored pixels were turned upright
    white: int | None = None  # in a mask picture, the value that shows as white

    def held_as(self, array: np.ndarray, undo: Callable[[np.ndarray], np.ndarray]) -> Scan:
        """In another form until it is written, when `undo` gives the file's own back."""
        return replace(self, array=array, encoder=_Undoing(self.encoder, undo))


@dataclass(frozen=True)
class Source:
    """One scan on disk: a file, a file for each channel, or the slices of a DICOM series."""

    name: str  # its path below the folder that the user named, with forward slashes
    files: tuple[Path, ...]
    is_dicom: bool = False

    @property
    def channels(self) -> list[Source]:
        """A source for each channel file; any other scan is its own."""
        return [self] if self.is_dicom else [Source(self.name, (file,)) for file in self.files]

    def bytes_on_disk(self) -> int:
        return sum(file.stat().st_size for file in self.files if file.exists())

    def __str__(self) -> str:
        if self.is_dicom and len(self.files) > 1:
            return f"the DICOM series {self.name} in {self.files[0].parent}"
        return " + ".join(map(str, self.files))
