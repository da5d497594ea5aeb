"""`medaug train`."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..execution.budgets import DEFAULT_MINUTES, check_budget, deadline
from ..files.cases import Case, Location, find_cases, is_datalist, listed_cases
from ..files.writing import remove_partial_files
from ..generative.bundle import Bundle
from ..generative.family import Family, Part
from ..generative.inspection import inspect_samples
from ..generative.making import Maker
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
from ..segmentation.smanet import SMANet
from ..segmentation.training import SegmenterStage
from ..transforms.recipes import load_recipe, parse_yaml

_SEGMENTER_SHARE = 0.6


def configuration(cls: type[Family], config: Location) -> Mapping[str, Any]:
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


def _refuse_another_bundle(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a bundle needs a folder")
    if not any(folder.glob("runs/*/checkpoint.pt")) and [*folder.glob("configs/*"), *folder.glob("models/*")]:
        raise InputError(f"{folder} already holds configs or models that this run did not write; choose another folder")


def _segmenter_stage(network: SMANet, family: Family, cases: Sequence[Case], form: Form) -> SegmenterStage:
    pictures = load(cases, form, family.segmenter_size, for_generator=False)
    return SegmenterStage(network, family.segmenter, pictures, augmented=True)


def _validation_scores(network: SMANet, family: Family, cases: Sequence[Case], form: Form) -> dict[str, float]:
    segmenter = Segmenter(network, family.segmenter_size, family.segmenter.average_mirrors)
    scores = [segmenter.scores(Original(case), form) for case in cases]
    means = {title: defined_mean([one[name] for one in scores]) for name, title in METRICS.items()}
    return {title: round(mean, 4) for title, mean in means.items() if not math.isnan(mean)}


def training_cases(
    name: str, family: Family, images: Location, labels: Location | None, target: Location | None
) -> tuple[list[Case], list[Case]]:
    cases = find_cases(images, labels)
    if family.needs_labels and cases[0].label is None:
        raise InputError(f"{name} learns from labelled images; give --labels, or a datalist with labels")
    if family.needs_target and target is None:
        raise InputError(f"{name} learns to translate IMAGES into another domain; give images of that as --target")
    if target is not None and not family.needs_target:
        raise InputError(f"{name} learns from IMAGES alone, so leave out --target")
    return cases, [] if target is None else [Case(case.image, group=case.group) for case in find_cases(target)]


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
    target: Location | None = None,
    watch: Mapping[float, Callable[[Maker], None]] | None = None,
) -> Path:
    """Trains a family's generators, and with labels a segmenter, into the bundle `out`. Run again, it resumes.

    Args:
        minutes: For the whole job; by default 30.
        steps: For each stage, instead of `minutes` or as a second limit.
        config: `small`, `paper`, a YAML file of settings, or a bundle whose settings to take.
        settings: Changes to that, such as `{"images.width": 32}`.
        stage: Trains only this one and writes no bundle, so that stages can run side by side.
        target: The images of the domain to translate into, for a family that learns from two.
        watch: For sweeps. Each function gets the generators at that share of their last stage, and the job ends there.
    """
    check_budget(minutes, steps, seed)
    started = time.time()
    ends_at = deadline(DEFAULT_MINUTES if minutes is None and steps is None else minutes)
    folder, cls = Path(out).expanduser(), installed().families[family].load()
    layers = [configuration(cls, config), settings or {}, {} if size is None else {"size": size}]
    asked: Family = cls.from_layers(*layers)
    for recipe in (asked.augmentation, asked.segmenter.augmentation):
        load_recipe(recipe)  # fails now, not when its stage comes
    _refuse_another_bundle(folder)
    cases, targets = training_cases(family, asked, images, labels, target)
    form, side = survey([*cases, *targets])
    validation = listed_cases(images, "validation", required=False) if is_datalist(images) else []
    validation = [case for case in validation if case.label and form.is_labelled]
    each(lambda original: (original.unit(form), original.indices(form)), validation)  # fails now, not at the end
    fitting = min(max(1 << side.bit_length() - 1, 32), asked.largest_default_size)
    chosen: Family = cls.from_layers({"size": fitting}, *layers)
    trained_on, described = Fingerprints.of([*cases, *targets], form), chosen.model_dump(mode="json")
    files = identity_of(cases) + (identity_of(targets) if targets else "")

    with Runtime.launched() as runtime, seeded(seed):
        synthesiser = chosen.synthesiser(form)
        segmenter = chosen.segmenter.untrained(form) if form.is_labelled else None
        parts = chosen.parts(synthesiser, TrainingSet(cases, form, chosen.size, chosen.augmentation, seed, targets))
        if segmenter is not None and not watch:
            parts["segmenter"] = Part(_SEGMENTER_SHARE, partial(_segmenter_stage, segmenter, chosen, cases, form))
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
            budget = Budget(seconds, steps or math.inf)
            for until, look in watch.items() if watch and not parts else ():
                run.train(budget, until)
                look(Maker(synthesiser.to(runtime.device).eval(), form, chosen.size, runtime.device))
            run.train(budget)
            stages[name] = {"steps": trainer.steps, "minutes": round(trainer.seconds / 60, 1)}
        if runtime.leads and stage is None and not watch:
            facts = {"seed": seed, "device": runtime.device.type, "ranks": runtime.ranks, "stages": stages}
            facts["validation"] = _validation_scores(segmenter, chosen, validation, form) if segmenter else {}
            maker = Maker(synthesiser.to(runtime.device).eval(), form, chosen.size, runtime.device)
            facts["copy_check"] = inspect_samples(maker, trained_on, cases)
            pack(folder, Contents(family, chosen, form, synthesiser, segmenter, trained_on, facts))
            remove_partial_files(folder, before=started)
    return folder
