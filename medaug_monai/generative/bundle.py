"""Reads a bundle from its plain metadata and its tensors. Its configs, which MONAI would evaluate, are never read."""

import json
import os
import zlib
from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import InputError
from ..learning.checkpoints import load_tensors
from ..learning.fingerprints import Fingerprints
from ..learning.form import Form
from ..learning.pictures import naming
from ..registry import installed
from ..segmentation.inference import Segmenter
from ..segmentation.smanet import SMANet
from .family import Family, Synthesiser

VERSION = 1
METADATA, TRAINED_ON = "configs/metadata.json", "configs/trained_on.json"
MODEL = "models/model.pt"


def generator_file(form: Form) -> str:
    """MONAI expects one main model: the segmenter, or without labels the generator."""
    return "models/generator.pt" if form.is_labelled else MODEL


def untrained_generator(family: str, settings: dict[str, Any], pictures: dict[str, Any]) -> Synthesiser:
    """The `network_def` of a bundle without a segmenter."""
    return installed().families[family].load().from_layers(settings).synthesiser(Form.from_layers(pictures))


def shipped() -> dict[str, Path]:
    folder = Path(str(files("medaug_bundles")))
    return {path.parents[1].name: path.parents[1] for path in sorted(folder.glob(f"*/{METADATA}"))}


def locate(name: str | os.PathLike[str]) -> Path:
    """A folder, or else a shipped bundle's name."""
    folder = Path(name).expanduser()
    if (folder / METADATA).is_file():
        return folder.resolve()
    if (folder / "runs").is_dir():
        raise InputError(f"{folder} has not finished training; run its `medaug train` command again")
    if os.fspath(name) in shipped():
        return shipped()[os.fspath(name)]
    raise InputError(f"{name} is neither a folder with {METADATA} nor a shipped bundle ({', '.join(shipped())})")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        facts = read_json(folder / METADATA).get("medaug")
        with naming(folder / METADATA):
            if not isinstance(facts, dict):
                raise InputError("this bundle holds no generator or segmenter from `medaug train`")
            if facts.get("version") != VERSION:
                raise InputError(f"the bundle has version {facts.get('version')}; this release reads version {VERSION}")
            if not all(isinstance(facts.get(part), dict) for part in ("settings", "pictures")):
                raise InputError("it lacks its settings or its description of the pictures")
            self.family_name = str(facts.get("family"))
            self.family: Family = installed().families[self.family_name].load().from_layers(facts["settings"])
            self.form = Form.from_layers(facts["pictures"])

    @staticmethod
    def named(name: str | os.PathLike[str]) -> Bundle:
        """Shared by all who name it, until it is trained again."""
        folder = locate(name)
        return _remembered(folder, (folder / METADATA).stat().st_mtime_ns)

    def _filled[Network: nn.Module](self, build: Callable[[], Network], file: str) -> Network:
        with torch.device("meta"):  # takes no memory, whatever the settings ask for, and leaves no random weight
            network = build()
        stored = load_tensors(self.folder / file)
        try:
            network.load_state_dict(stored, strict=True, assign=True)
        except RuntimeError as error:
            cause = str(error).splitlines()[1].strip()[:200]
            raise InputError(f"{self.folder / file} does not fit the bundle's settings: {cause}") from None
        return network.float().to(memory_format=torch.channels_last).eval().requires_grad_(False)

    def load_synthesiser(self) -> Synthesiser:
        return self._filled(lambda: self.family.synthesiser(self.form), generator_file(self.form))

    @cached_property
    def synthesiser(self) -> Synthesiser:
        """On the CPU, where DataLoader workers can use it."""
        return self.load_synthesiser()

    @cached_property
    def digest(self) -> str:
        """Tells whether a record was made with these generators."""
        return f"{zlib.crc32((self.folder / generator_file(self.form)).read_bytes()):08x}"

    def segmenter(self) -> Segmenter:
        if not self.form.is_labelled:
            raise InputError(f"{self.folder} learnt without labels, so it holds no segmenter")
        settings = self.family.segmenter
        network = self._filled(lambda: SMANet(**settings.arguments(self.form)), MODEL)
        return Segmenter(network, self.family.segmenter_size, settings.average_mirrors)

    @cached_property
    def trained_on(self) -> Fingerprints:
        facts = read_json(self.folder / TRAINED_ON)
        with naming(self.folder / TRAINED_ON):
            return Fingerprints.from_layers(facts)


@lru_cache(maxsize=8)
def _remembered(folder: Path, written_at: int) -> Bundle:
    return Bundle(folder)
