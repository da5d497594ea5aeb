"""A stage's checkpoint: one file, replaced whole, that holds tensors and plain values only."""

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..files.cases import Case
from ..files.writing import write_whole

VERSION = 1


def save_tensors(path: Path, content: dict[str, Any]) -> None:
    stream = io.BytesIO()
    torch.save(content, stream)
    write_whole(path, stream.getvalue())


def load_tensors(path: Path) -> dict[str, Any]:
    """Never runs code from the file."""
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None
    except Exception as error:  # zip, pickle and torch each have their own
        raise InputError(f"{path} is damaged, or holds more than tensors ({type(error).__name__})") from error


def identity_of(cases: Sequence[Case], *settings: Any) -> str:
    """Changes with the files' content and the settings, but not with where the files lie."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for case in cases:
        for source in filter(None, (case.image, case.label)):
            for file in source.files:
                digest.update(file.read_bytes())
    return digest.hexdigest()


def save_checkpoint(path: Path, identity: str, state: dict[str, Any]) -> None:
    save_tensors(path, {"version": VERSION, "identity": identity, **state})


def load_checkpoint(path: Path, identity: str) -> dict[str, Any] | None:
    if not path.exists():
        return None
    state = load_tensors(path)
    if state.get("version") != VERSION:
        raise InputError(f"{path} has version {state.get('version')}; this release reads version {VERSION}")
    if state["identity"] != identity:
        raise InputError(f"{path.parent} holds a run with other images, settings or seed; delete it, or go elsewhere")
    return state
