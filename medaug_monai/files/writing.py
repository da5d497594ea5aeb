"""Files appear whole or not at all, whenever the process is killed."""

import uuid
from contextlib import suppress
from pathlib import Path

from ..errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(folder: Path, before: float) -> None:
    """Those that a killed run left. A later one may be another process's, still being written."""
    for place in (folder, *folder.glob("*/"), *folder.glob("runs/*/"), *folder.glob("runs/*/*/")):
        for partial in place.glob(f".{'[0-9a-f]' * 32}.partial"):
            with suppress(FileNotFoundError):
                if partial.stat().st_mtime < before:
                    partial.unlink()


def write_new(path: Path, content: bytes) -> None:
    """The same job gives the same bytes, so a file that already holds them is done, and any other is not ours."""
    if not (path.exists() or path.is_symlink()):
        write_whole(path, content)
    elif not path.is_file() or path.read_bytes() != content:
        raise InputError(f"{path} already exists with other content, and was left as it is")
