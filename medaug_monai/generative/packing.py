"""Writes trained networks as a standard MONAI bundle."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from jinja2 import Environment, PackageLoader
from torch import nn

from ..files.writing import write_whole
from ..learning.checkpoints import save_tensors
from ..learning.curves import draw_curves
from ..learning.fingerprints import Fingerprints
from ..learning.form import Form
from .bundle import METADATA, MODEL, TRAINED_ON, VERSION, generator_file
from .family import Family, Synthesiser

_SCHEMA = "https://github.com/Project-MONAI/MONAI-extra-test-data/releases/download/0.8.1/meta_schema_20240725.json"
_LICENCE = "No licence has been chosen for these weights. The terms of the images that they were trained on apply.\n"


@dataclass(frozen=True)
class Contents:
    family_name: str
    family: Family
    form: Form
    synthesiser: Synthesiser
    segmenter: nn.Module | None
    trained_on: Fingerprints
    training: dict[str, Any]  # what the card reports: the seed, device, stages, copy check and validation scores


def _compact(network: nn.Module) -> dict[str, torch.Tensor]:
    """Kernels and matrices in half precision, which halves the file. Biases and statistics stay exact."""
    weights = {name for name, parameter in network.named_parameters() if parameter.ndim > 1}
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    return {name: value.half() if name in weights else value for name, value in state.items()}


def _settings(family: Family) -> dict[str, Any]:
    """Without the names of weight files, which say where things lie on the trainer's machine."""
    sections = family.model_dump(mode="json").items()
    return {
        name: part | {"weights": None} if isinstance(part, dict) and "weights" in part else part
        for name, part in sections
    }


def _data_format(contents: Contents) -> dict[str, Any]:
    form, side = contents.form, contents.family.segmenter_size
    shared = {"spatial_shape": [side, side], "dtype": "float32", "is_patch_data": False, "value_range": [0, 1]}
    channels = {str(index): f"channel {index}" for index in range(form.channels)}
    classes = {str(index): f"label value {code}" for index, code in enumerate(form.classes)}
    image = {"type": "image", "format": "magnitude", "modality": "n/a", "num_channels": form.channels}
    logits = {"type": "image", "format": "labels", "modality": "n/a", "num_channels": len(classes)}
    image |= shared | {"channel_def": channels}
    if contents.segmenter is None:
        return {"inputs": {"image": image} if contents.synthesiser.can("translate") else {}, "outputs": {"pred": image}}
    return {
        "inputs": {"image": image},
        "outputs": {"pred": logits | shared | {"channel_def": classes, "value_range": []}},
    }


def _description(contents: Contents) -> dict[str, Any]:
    settings, pictures = _settings(contents.family), contents.form.model_dump(mode="json")
    return {"family": contents.family_name, "settings": settings, "pictures": pictures}


def _metadata(contents: Contents) -> dict[str, Any]:
    segments = contents.segmenter is not None
    return {
        "schema": _SCHEMA,
        "version": "1.0.0",
        "changelog": {"1.0.0": "Trained by medaug-monai"},
        "monai_version": version("monai"),
        "pytorch_version": version("torch").partition("+")[0],
        "numpy_version": version("numpy"),
        "required_packages_version": {"medaug-monai": version("medaug-monai")},
        "name": f"{contents.family_name} generators" + " with a SMANet segmenter" * segments,
        "task": "Generate labelled synthetic images, and segment real ones" if segments else "Generate images",
        "description": "See docs/README.md",
        "authors": "Not stated",
        "copyright": "See LICENSE",
        "intended_use": "Research only; not for clinical use",
        "network_data_format": _data_format(contents),
        "medaug": {"version": VERSION, **_description(contents), "training": contents.training},
    }


def _config(function: str, options: dict[str, Any], **fixed: Any) -> dict[str, Any]:
    """Each option can be overridden on MONAI's command line, and goes to the function's argument of that name."""
    arguments = {"out" if name == "output_dir" else name: f"@{name}" for name in options} | fixed
    job = {"_target_": f"medaug_monai.{function}", "_mode_": "callable", **arguments}
    return {"bundle_root": ".", **options, "job": job, "run": ["$@job()"]}


def _configs(contents: Contents) -> dict[str, dict[str, Any]]:
    root = "@bundle_root"
    budget = {"minutes": None, "steps": None}
    training = {"images": "images", "labels": None, "output_dir": "trained", "size": None, **budget, "seed": 0}
    training |= {"target": "target"} if contents.family.needs_target else {}
    generating = {"output_dir": "synthetic", "count": 10, "labels": None, "inputs": None, "seed": 0}
    evaluating = {"datalist": "datalist.json", "output_dir": "evaluation", **budget, "seeds": 3}
    segmenting = {"images": "images", "output_dir": "segmented", "probabilities": False}
    configs = {
        "train": _config("train", training, family=contents.family_name, config=root),
        "generate": _config("generate", generating, bundle=root),
        "evaluate": _config("evaluate", evaluating, bundle=root),
        "inference": _config("segment", segmenting, bundle=root),
    }
    network = {"_target_": "medaug_monai.SMANet", **contents.family.segmenter.arguments(contents.form)}
    if contents.segmenter is None:
        network = {"_target_": "medaug_monai.untrained_generator", **_description(contents)}
        configs["inference"] = configs["generate"]
    return {f"configs/{name}.json": config | {"network_def": network} for name, config in configs.items()}


def pack(folder: Path, contents: Contents) -> None:
    """The metadata goes last: a folder is a bundle only once it has it. A card that someone has edited stays."""
    card, licence = folder / "docs" / "README.md", folder / "LICENSE"
    last_card = folder / "runs" / "card.md"
    template = Environment(loader=PackageLoader("medaug_monai.generative", "."), keep_trailing_newline=True)
    text = template.get_template("card.md.jinja").render(vars(contents)).encode()
    (folder / METADATA).unlink(missing_ok=True)
    if not card.exists() or (last_card.exists() and card.read_bytes() == last_card.read_bytes()):
        write_whole(card, text)
    write_whole(last_card, text)
    if not licence.exists():
        write_whole(licence, _LICENCE.encode())
    save_tensors(folder / generator_file(contents.form), _compact(contents.synthesiser))
    if contents.segmenter is not None:
        save_tensors(folder / MODEL, _compact(contents.segmenter))
    write_whole(folder / "docs" / "training.png", draw_curves(folder / "runs", list(contents.training["stages"])))
    documents = _configs(contents) | {TRAINED_ON: contents.trained_on.model_dump(), METADATA: _metadata(contents)}
    for name, document in documents.items():
        write_whole(folder / name, json.dumps(document, indent=2).encode() + b"\n")
