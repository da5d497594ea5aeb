"""`medaug sweep`."""

import math
import multiprocessing
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...errors import InputError
from ...execution.budgets import DEFAULT_MINUTES, check_budget
from ...execution.workers import kernel_threads
from ...files.cases import Location
from ...learning.checkpoints import identity_of
from ...learning.pictures import naming
from ...registry import installed
from ...scoring.features import Features
from ...sweeping.judging import DIRECTIONS, Yardstick
from ...sweeping.ledger import Ledger
from ...sweeping.proposing import SEARCHES
from ...sweeping.space import Space, read_space
from ...sweeping.splitting import Data
from ...sweeping.tracking import check_wandb
from ..training import configuration, training_cases
from .worker import LOOKS, Sweep, Worker

_DEFAULT_TRIALS = 20
_LIMITS = {"trials": (1, 10_000), "samples": (2, 2000), "workers": (1, 256)}
_LEAST_TRAINING = 0.3  # of a trial's share of the minutes, however long scoring takes


def _check(metric: str, search: str, counts: Mapping[str, int | None]) -> None:
    for name, value, known in (("metric", metric, DIRECTIONS), ("search", search, SEARCHES)):
        if value not in known:
            raise InputError(f"{name} must be one of {', '.join(known)}, not {value!r}")
    for name, (low, high) in _LIMITS.items():
        if counts[name] is not None and counts[name] not in range(low, high + 1):
            raise InputError(f"{name} must be from {low} to {high:,}, not {counts[name]!r}")
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("a sweep runs its trials side by side, so give it --workers instead of torchrun")


def _trial_count(space: Space, search: str, trials: int | None) -> int:
    if search == "grid" and math.isinf(space.points):
        endless = next(name for name in space.distributions if space.levels(name) is None)
        raise InputError(f"a grid needs choices or a step for {endless}")
    count = int(min(trials or (math.inf if search == "grid" else _DEFAULT_TRIALS), space.points))
    if count > _LIMITS["trials"][1]:
        raise InputError(f"the grid has {count:,} points; try some of them with --trials")
    return count


def _seconds_a_picture(metric: str, weights: Path | None) -> float:
    """To score one. Missing weights show here, before any training."""
    if metric == "ssim":
        return 0
    features, pictures = Features.dinov2(weights=weights), np.zeros((2, 1, 8, 8))
    features(pictures[:1])
    start = time.monotonic()
    features(pictures)
    return (time.monotonic() - start) / len(pictures)


def _work(sweep: Sweep, minutes: float | None, threads: int) -> dict[str, Any]:
    worker = Worker(sweep, minutes)
    with kernel_threads(threads):
        worker.run_trials()
    return worker.conclude()


def _assist(number: int, *job: Any) -> None:
    """It concludes too, so that the sweep ends even if the first process is killed."""
    if torch.cuda.is_available():
        torch.cuda.set_device(number % torch.cuda.device_count())
    with suppress(KeyboardInterrupt):
        _work(*job)


def _run(sweep: Sweep, minutes: float | None, workers: int) -> dict[str, Any]:
    job, spawn = (sweep, minutes, max(torch.get_num_threads() // workers, 1)), multiprocessing.get_context("spawn")
    others = [spawn.Process(target=_assist, args=(number, *job), daemon=True) for number in range(1, workers)]
    for process in others:
        process.start()
    try:
        outcome = _work(*job)
        for process in others:
            process.join()
        return outcome
    finally:
        for process in others:
            process.terminate()


def sweep(
    family: str,
    images: Location,
    out: Location,
    space: Location | Mapping[str, Any],
    trials: int | None = None,
    labels: Location | None = None,
    target: Location | None = None,
    metric: str = "kid",
    search: str = "tpe",
    minutes: float | None = None,
    steps: int | None = None,
    size: int | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    samples: int = 64,
    prune: bool = True,
    workers: int = 1,
    storage: str | None = None,
    wandb: str | None = None,
    weights: Location | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Searches a family's settings, and writes the best trial's bundle as `out/best`. Returns `results.json`'s content.

    Run again, or from elsewhere at the same time, it joins the same sweep.

    Args:
        space: A YAML file, what it holds, or a shipped name such as `edges_paper`.
        trials: For the whole sweep. By default 20, or all of a grid.
        metric: `kid`, `frechet` or `ssim`, against the validation images.
        search: `tpe`, `random` or `grid`.
        minutes: Roughly, for the whole job; by default 30. The first run divides them among its trials.
        steps: For each stage of each trial, instead of `minutes` or as a second limit.
        config: As for `train`. By default the space's own, or `small`.
        settings: Fixed for all trials, even those that the space would vary.
        samples: The most pictures that are generated, and the most validation images, for one score.
        storage: A database's URL for Optuna, instead of a file in `out`.
        wandb: The Weights & Biases project that also gets each trial's figures.
        weights: DINOv2-small's `model.safetensors`. By default it is downloaded.
    """
    started, folder, cls = time.monotonic(), Path(out).expanduser(), installed().families[family].load()
    check_budget(minutes, steps, seed)
    _check(metric, search, {"trials": trials, "samples": samples, "workers": workers})
    if wandb:
        check_wandb()
    minutes = DEFAULT_MINUTES if minutes is None and steps is None else minutes
    name, content = read_space(space)
    own_config, pinned = (
        content.pop("config", "small"),
        {**(settings or {}), **({} if size is None else {"size": size})},
    )
    base = configuration(cls, config or str(own_config))
    with naming(name):
        searched = Space.of(content, cls, base, pinned)
    count, file = _trial_count(searched, search, trials), None if weights is None else Path(weights).expanduser()
    cases, targets = training_cases(family, cls.from_layers(searched.settings({})[0]), images, labels, target)
    data = Data({"images": images, "labels": labels, "target": target}, cases, targets, samples)
    scoring_seconds = _seconds_a_picture(metric, file) * samples * (1 + prune * len(LOOKS))

    facts = {"family": family, "metric": metric, "steps": steps, "minutes": minutes, "samples": samples, "seed": seed}
    job = facts | {
        "space": identity_of([], content),
        "settings": identity_of([], base, pinned),
        "images": identity_of([*data.training, *data.inputs, *data.real]),
    }
    open_ledger = partial(Ledger, folder, job, DIRECTIONS[metric], storage)
    ledger, trial_minutes = open_ledger(), None
    if minutes:  # the best trial's segmenter and bundle take one more share
        share = max(60 * minutes - (time.monotonic() - started), 15 * minutes) / (math.ceil(count / workers) + 1)
        trial_minutes = ledger.once("trial_minutes", lambda: max(share - scoring_seconds, _LEAST_TRAINING * share) / 60)
    whole = Sweep(
        family=family,
        space=searched,
        inputs=data.for_training(folder / "lists"),
        yardstick=Yardstick(data.inputs, data.real, data.form, data.trained_on, metric, samples, file),
        peers=data.peers,
        search=search,
        trials=count,
        steps=steps,
        prune=prune,
        seed=seed,
        wandb=wandb,
        facts=facts | {"search": search, "training_images": len(data.training), "validation_images": len(data.real)},
        open_ledger=open_ledger,
    )
    outcome = _run(whole, trial_minutes, workers)
    if outcome["best"] is None:
        raise InputError(f"{outcome['sentence']} See {folder / 'report.html'}")
    return outcome
