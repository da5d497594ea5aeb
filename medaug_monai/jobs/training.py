"""`medaug train`."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..files.cases import Case, Location, find_cases, is_datalist, listed_cases
from ..generative.bundle import Bundle
from ..generative.family import Family, Part, Synthesiser
from ..generative.packing import Contents, pack
from ..generative.training_set import TrainingSet
from ..learning.checkpoints import identity_of
from ..learning.fingerprints import Fingerprints
from ..learning.form import Form
from ..learning.loop import Budget, Run, seeded
from ..learning.pictures import Original, each, load, survey
from ..learning.runtime import Runtime
from ..learning.trainer import Trainer
from ..registry import installed
from ..segmentation.inference import Segmenter
from ..segmentation.metrics import METRICS, defined_mean
from ..segmentation.training import SegmenterStage
from ..transforms.recipes import load_recipe, parse_yaml
from .limits import check_budget, deadline

_log = logging.getLogger(__name__)
_DEFAULT_MINUTES = 30
_SEGMENTER_SHARE = 0.6
_LARGEST_DEFAULT_SIZE = 512
_TRIAL_SAMPLES = 8


def _configuration(cls: type[Family], config: Location) -> Mapping[str, Any]:
    named, path = {"small": {}, **cls.configurations}, Path(config).expanduser()
    if isinstance(config, str) and config in named:
        return named[config]
    if path.is_file():
        content = parse_yaml(path.read_bytes(), str(path))
        if not isinstance(content, dict):
            raise InputError(f"{path} must map settings to their values")
        return content
    try:
        return Bundle.named(config).family.model_dump(mode="json")
    except InputError as error:
        raise InputError(f"--config takes {', '.join(named)}, a YAML file or a bundle: {error}") from None


def _check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a bundle needs a folder")
    if not any(folder.glob("runs/*/checkpoint.pt")) and [*folder.glob("configs/*"), *folder.glob("models/*")]:
        raise InputError(f"{folder} already holds configs or models that this run did not write; choose another folder")


def _validation_scores(segmenter: Segmenter, cases: Sequence[Case], form: Form) -> dict[str, float]:
    scores = [segmenter.scores(Original(case), form) for case in cases]
    means = {title: defined_mean([one[name] for one in scores]) for name, title in METRICS.items()}
    return {title: round(mean, 4) for title, mean in means.items() if not math.isnan(mean)}


@torch.no_grad()
def _warn_of_missing_classes(synthesiser: Synthesiser, form: Form) -> None:
    rng, missing = np.random.default_rng(0), set(range(len(form.classes)))
    for _ in range(_TRIAL_SAMPLES):
        missing -= set(synthesiser.sample(rng, 1)[1].unique().tolist())
        if not missing:
            return
    values = ", ".join(str(form.classes[index]) for index in sorted(missing))
    _log.warning(f"None of {_TRIAL_SAMPLES} new labels holds the value {values}; if real ones do, train for longer")


def train(
    family: str,
    images: Location,
    out: Location,
    labels: Location | None = None,
    size: int | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    config: Location = "small",
    settings: Mapping[str, Any] | None = None,
    stage: str | None = None,
    seed: int = 0,
) -> Path:
    """Trains a family's generators and a segmenter, and writes them as the bundle `out`. Run again, it resumes.

    Args:
        minutes: For the whole job; by default 30.
        steps: For each stage, instead of `minutes` or as a second limit.
        config: `small`, `paper`, a YAML file of settings, or a bundle whose settings to take.
        settings: Changes to that, such as `{"images.width": 32}`.
        stage: Trains only this one and writes no bundle, so that stages can run side by side.
    """
    check_budget(minutes, steps, seed)
    ends_at = deadline(_DEFAULT_MINUTES if minutes is None and steps is None else minutes)
    folder, cls = Path(out).expanduser(), installed().families[family].load()
    layers = [_configuration(cls, config), settings or {}, {} if size is None else {"size": size}]
    asked: Family = cls.from_layers(*layers)
    for recipe in (asked.augmentation, asked.segmenter.augmentation):
        load_recipe(recipe)  # fails now, not when its stage comes
    _check_folder(folder)
    cases = find_cases(images, labels)
    if cases[0].label is None:
        raise InputError(f"{family} learns from labelled images; give --labels, or a datalist with labels")
    form, side = survey(cases)
    validation = listed_cases(images, "validation", required=False) if is_datalist(images) else []
    validation = [case for case in validation if case.label]
    each(lambda original: (original.unit(form), original.indices(form)), validation)  # fails now, not at the end
    fitting = min(max(1 << side.bit_length() - 1, 32), _LARGEST_DEFAULT_SIZE)
    chosen: Family = cls.from_layers({"size": fitting}, *layers)
    trained_on, files, described = Fingerprints.of(cases), identity_of(cases), chosen.model_dump(mode="json")

    with Runtime.launched() as runtime, seeded(seed):
        synthesiser, segmenter = chosen.synthesiser(form), chosen.segmenter.untrained(form)

        def segmenter_stage() -> SegmenterStage:
            pictures = load(cases, form, chosen.segmenter_size, for_generator=False)
            return SegmenterStage(segmenter, chosen.segmenter, pictures, augmented=True)

        parts = chosen.parts(synthesiser, TrainingSet(cases, form, chosen.size, chosen.augmentation, seed))
        parts["segmenter"] = Part(_SEGMENTER_SHARE, segmenter_stage)
        if stage is not None and stage not in parts:
            raise InputError(f"--stage: {family} has the stages {', '.join(parts)}, but not {stage!r}")
        parts, stages = parts if stage is None else {stage: parts[stage]}, {}
        for name in list(parts):
            shared = [chosen.size] if name == "segmenter" else [chosen.size, described["augmentation"]]
            identity = identity_of([], files, described[name], shared, seed)
            share = parts[name].share / sum(part.share for part in parts.values())
            trainer = Trainer(parts.pop(name).build(), runtime, seed)
            run = Run(trainer, folder / "runs" / name, identity)
            seconds = (ends_at - time.monotonic()) * share
            ends_at -= trainer.seconds  # spent before a resume
            run.train(Budget(seconds, steps or math.inf))
            stages[name] = {"steps": trainer.steps, "minutes": round(trainer.seconds / 60, 1)}
        if runtime.leads and stage is None:
            scorer = Segmenter(segmenter, chosen.segmenter_size, chosen.segmenter.average_mirrors)
            facts = {"seed": seed, "device": runtime.device.type, "ranks": runtime.ranks, "stages": stages}
            facts["validation"] = _validation_scores(scorer, validation, form)
            pack(folder, Contents(family, chosen, form, synthesiser, segmenter, trained_on, facts))
            if synthesiser.can("sample"):
                _warn_of_missing_classes(synthesiser, form)
    return folder
