"""One process of a sweep: it runs trials until none is left, and then sees to the best bundle and the report."""

import itertools
import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import optuna
from optuna.trial import Trial, TrialState

from ...errors import DivergedError, InputError
from ...files.cases import Case, Location
from ...files.results import write_results
from ...generative.bundle import METADATA
from ...generative.making import Maker
from ...learning.checkpoints import load_tensors
from ...sweeping import report, results, tracking
from ...sweeping.judging import DIRECTIONS, SIGNS, TITLES, Judge, Verdict, Yardstick
from ...sweeping.ledger import Ledger
from ...sweeping.proposing import propose
from ...sweeping.space import Point, Space
from ..copying import copy_bundle
from ..training import train

LOOKS = (33, 67)  # percent of the training, at which a trial may be pruned

Ending = tuple[str, dict[str, Any]]  # a trial's outcome, and what is known of it


@dataclass(frozen=True)
class Sweep:
    """All that a worker needs to know. It travels to other processes."""

    family: str
    space: Space
    inputs: dict[str, Location | None]  # for `train`: images, labels and target
    yardstick: Yardstick
    peers: list[Case]  # training images of the kind that the generator should make
    search: str
    trials: int
    steps: int | None
    prune: bool
    seed: int
    wandb: str | None
    facts: dict[str, Any]  # for the results
    open_ledger: Callable[[], Ledger]


class Worker:
    def __init__(self, sweep: Sweep, minutes: float | None) -> None:
        self._sweep, self._minutes, self._ledger = sweep, minutes, sweep.open_ledger()
        self._metric, self._size = sweep.yardstick.metric, sweep.space.largest_size()
        self._judge = cache(partial(Judge, sweep.yardstick))

    def _train(self, number: int, point: Point, **options: Any) -> None:
        sweep, (settings, length) = self._sweep, self._sweep.space.settings(point)
        budget = {
            "steps": sweep.steps and math.ceil(length * sweep.steps),
            "minutes": self._minutes and length * self._minutes,
        }
        arguments: dict[str, Any] = sweep.inputs | budget | options
        train(sweep.family, out=self._ledger.folder_of(number), settings=settings, seed=sweep.seed, **arguments)

    def _look(self, trial: Trial, percent: int, verdicts: list[Verdict], maker: Maker) -> None:
        if percent in self._ledger.study.trials[trial.number].intermediate_values:  # before a resume
            return
        size, folder = self._size or maker.size, self._ledger.folder_of(trial.number)
        verdicts.append(verdict := self._judge(size)(maker))
        trial.set_user_attr("size", size)
        report.save_grid(folder, verdict.samples)
        tracking.plot_scores(folder, percent, verdict.scores | {"copies": verdict.copies})
        if percent < 100 and verdict.scores:  # a translator may begin by copying, and then learn
            trial.report(verdict.scores[self._metric], percent)
            if trial.should_prune():
                raise optuna.TrialPruned

    def _trained(self, trial: Trial) -> Ending:
        verdicts: list[Verdict] = []
        percents = (*LOOKS, 100) if self._sweep.prune else (100,)
        watch = {percent / 100: partial(self._look, trial, percent, verdicts) for percent in percents}
        try:
            self._train(trial.number, trial.params, watch=watch)
            outcome = "finished" if verdicts[-1].scores else "copies"
        except optuna.TrialPruned:
            outcome = "pruned"
        except DivergedError as error:
            return "diverged", {"message": str(error).partition(". ")[0]}
        except (ValueError, RuntimeError, MemoryError) as error:  # settings that do not go together, or too large
            return "failed", {"message": str(error).partition("\n")[0] or "out of memory"}
        steps = sum(load_tensors(file)["steps"] for file in self._ledger.checkpoints(trial.number))
        last = verdicts[-1]
        return outcome, {
            "scores": last.scores,
            "copies": last.copies,
            "empty_labels": last.empty_labels,
            "steps": steps,
        }

    def _run(self, trial: Trial) -> None:
        """A trial that copies or diverges gets the worst value, so that the search learns to avoid its like."""
        outcome, facts = self._trained(trial)
        state = {"pruned": TrialState.PRUNED, "failed": TrialState.FAIL}.get(outcome, TrialState.COMPLETE)
        score = facts.get("scores", {}).get(self._metric)
        value = SIGNS[self._metric] * math.inf if score is None else score
        self._ledger.end(trial, outcome, state, value if state == TrialState.COMPLETE else None, **facts)
        for checkpoint in self._ledger.checkpoints(trial.number) if outcome != "finished" else ():
            checkpoint.unlink()

    def _announce(self, number: int) -> None:
        row = results.described(self._ledger.study.trials[number], self._sweep.space)
        score = f"{TITLES[self._metric]} {row['scores'][self._metric]:.4g}" if row["scores"] else row["message"]
        settings = " ".join(f"{name}={report.shown(value)}" for name, value in row["settings"].items())
        print(f"Trial {number}, {row['outcome']}: {score or 'not scored'} ({settings})", flush=True)
        folder = self._ledger.folder_of(number)
        tracking.list_settings(folder, row)
        if self._sweep.wandb:
            tracking.send_to_wandb(self._sweep.wandb, self._ledger.study.study_name, folder, row)

    def run_trials(self) -> None:
        sweep = self._sweep
        proposal = partial(propose, sweep.space, sweep.search, direction=DIRECTIONS[self._metric], seed=sweep.seed)
        for trial in self._ledger.take(sweep.space, sweep.trials, proposal):
            self._run(trial)
            self._announce(trial.number)

    def _bundle(self, number: int, point: Point) -> None:
        """The generators stay as they were scored: a stage that has finished is done under a budget of one step."""
        source, best = self._ledger.folder_of(number), self._ledger.folder / "best"
        if self._ledger.study.user_attrs.get("best") == number and best.exists():
            return
        if not (source / METADATA).exists():
            if not self._ledger.checkpoints(number):
                raise InputError(f"the best trial's checkpoints are gone from {source}, so it cannot become a bundle")
            if self._sweep.yardstick.form.is_labelled:
                self._train(number, point, stage="segmenter")
            self._train(number, point, steps=1, minutes=None)
        with tempfile.TemporaryDirectory(prefix=".", dir=self._ledger.folder) as scratch:
            fresh = copy_bundle(source, Path(scratch, "best"))
            if best.exists():  # someone may have edited its card
                earlier = (self._ledger.folder / f"best.earlier{count}" for count in itertools.count(1))
                best.rename(next(path for path in earlier if not path.exists()))
            fresh.rename(best)
        self._ledger.study.set_user_attr("best", number)

    def _real_scores(self, size: int) -> dict[str, float]:
        judge = self._judge(size)
        return judge.scores(judge.pictures(self._sweep.peers))

    def conclude(self) -> dict[str, Any]:
        ledger, metric = self._ledger, self._metric
        with ledger.lock("concluding"):
            trials = ledger.study.trials
            rows = results.ranked([results.described(trial, self._sweep.space) for trial in trials], metric)
            best, real = rows[0]["number"] if rows[0]["outcome"] == "finished" else None, {}
            if best is not None:
                self._bundle(best, trials[best].params)
                real = ledger.once("real", partial(self._real_scores, trials[best].user_attrs["size"]))
            outcome = {"version": results.VERSION, "sentence": results.sentence(rows, metric), "best": best}
            outcome |= self._sweep.facts | {"trial_minutes": self._minutes, "real": real, "trials": rows}
            page = report.render(outcome, self._sweep.space, ledger.folder_of)
            write_results(ledger.folder, outcome, page)
        return outcome
