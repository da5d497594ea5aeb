"""`medaug bundle copy`."""

from pathlib import Path

from ..errors import InputError
from ..files.cases import Location
from ..files.writing import write_new
from ..generative.bundle import locate

_PARTS = ("LICENSE", "docs/**/*", "models/**/*", "configs/**/*")


def copy_bundle(name: Location, out: Location) -> Path:
    """Copies a bundle, without the working files in its `runs/`. It never replaces a file."""
    source, folder = locate(name), Path(out).expanduser()
    copies = {
        folder / file.relative_to(source): file for part in _PARTS for file in source.glob(part) if file.is_file()
    }
    for target, file in copies.items():
        if target.exists() and target.read_bytes() != file.read_bytes():
            raise InputError(f"{target} already exists with other content; choose another folder")
    for target, file in copies.items():
        write_new(target, file.read_bytes())
    return folder
