"""The trials that all workers share: Optuna's storage, and a file lock on each trial that someone is running.

The system frees a lock when its process dies. So a running trial whose lock is free has lost its worker, and the next
one takes it up from its checkpoint.
"""

import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock, Timeout
from optuna.pruners import PercentilePruner
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, Trial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from ..errors import InputError
from ..files.writing import write_whole
from ..generative.bundle import read_json
from .space import Point, Space

VERSION = 1
_PLAN = "sweep.json"
_OURS = ("trials", "best", "results.json", "report.html", "optuna.log", "lists")
_KEPT_PERCENT, _FINISHED_FIRST = 75, 3
_MOST_IDLE_STARTS = 3
_WAIT_SECONDS = 1


def _plan(folder: Path, job: Mapping[str, Any]) -> dict[str, Any]:
    if not (folder / _PLAN).exists():
        if taken := [name for name in _OURS if (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]} was not written by a sweep; choose another folder")
        new = {"version": VERSION, "study": folder.resolve().name, "id": uuid.uuid4().hex, "job": job}
        write_whole(folder / _PLAN, json.dumps(new, indent=1).encode())
    plan = read_json(folder / _PLAN)
    if plan.get("version") != VERSION:
        raise InputError(f"{folder / _PLAN} has version {plan.get('version')}; this release reads version {VERSION}")
    if changed := [name for name, value in job.items() if plan["job"].get(name) != value]:
        raise InputError(f"{folder} holds a sweep that differs in its {' and '.join(changed)}; choose another folder")
    return plan


class Ledger:
    """`job` is all that must stay the same for trials to be comparable."""

    def __init__(self, folder: Path, job: Mapping[str, Any], direction: StudyDirection, url: str | None) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and a sweep needs a folder")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.folder = folder
        self._lock = self.lock("ledger")
        with self._lock:
            plan = _plan(folder, job)
            pruner = PercentilePruner(_KEPT_PERCENT, _FINISHED_FIRST, n_min_trials=_FINISHED_FIRST)
            self.study = optuna.create_study(
                storage=self._storage(url),
                study_name=plan["study"],
                direction=direction,
                pruner=pruner,
                load_if_exists=True,
            )
            if not self.study.trials and (folder / "trials").exists():
                raise InputError(
                    f"the trials of {folder} are in another storage; give the --storage that it began with"
                )
            if self.once("id", lambda: plan["id"]) != plan["id"]:
                raise InputError(
                    f"the storage's study {plan['study']!r} belongs to another folder. All workers must see one "
                    "folder; for a new sweep, give the folder another name"
                )
            # What failed for want of a file or of memory gets another chance in each new run.
            self._forgiven = {one.number for one in self.study.trials if one.user_attrs.get("outcome") == "failed"}

    def _storage(self, url: str | None) -> BaseStorage:
        if url is None:
            return JournalStorage(JournalFileBackend(str(self.folder / "optuna.log"), self.lock("journal")))  # type: ignore[arg-type]
        try:
            return RDBStorage(url, engine_kwargs={"pool_pre_ping": True})
        except (SQLAlchemyError, ImportError, RuntimeError, ValueError) as error:
            raise InputError(f"cannot open the --storage: {str(error).splitlines()[0]}") from error

    def lock(self, name: str) -> FileLock:
        return FileLock(self.folder / "locks" / name)

    def once(self, name: str, compute: Callable[[], Any]) -> Any:
        """What the first worker to ask computed."""
        with self._lock:
            if name not in self.study.user_attrs:
                self.study.set_user_attr(name, compute())
            return self.study.user_attrs[name]

    def folder_of(self, number: int) -> Path:
        return self.folder / "trials" / f"{number:03}"

    def checkpoints(self, number: int) -> list[Path]:
        return list(self.folder_of(number).glob("runs/*/checkpoint.pt"))

    def _claim(self, most: int, propose: Callable[[Sequence[FrozenTrial]], Point]) -> tuple[Trial, FileLock] | None:
        trials = [trial for trial in self.study.trials if trial.number not in self._forgiven]
        for trial in trials:
            if trial.state == TrialState.RUNNING:
                lock = self.lock(str(trial.number))
                try:
                    lock.acquire(blocking=False)
                except Timeout:
                    continue
                if self.study.trials[trial.number].state == TrialState.RUNNING:  # or else it has just ended
                    return Trial(self.study, trial._trial_id), lock
                lock.release()
        if not any(trial.state == TrialState.WAITING for trial in trials):
            if len(trials) >= most:
                return None
            self.study.enqueue_trial(propose(trials))
        fresh = self.study.ask()
        lock = self.lock(str(fresh.number))
        lock.acquire()
        return fresh, lock

    def _keeps_dying(self, trial: Trial) -> bool:
        """A trial that takes all memory would otherwise kill one worker after another."""
        saved = str(max((path.stat().st_mtime_ns for path in self.checkpoints(trial.number)), default=0))
        starts = [*trial.user_attrs.get("starts", []), saved]
        trial.set_user_attr("starts", starts)
        return starts.count(saved) > _MOST_IDLE_STARTS

    def take(self, space: Space, most: int, propose: Callable[[Sequence[FrozenTrial]], Point]) -> Iterator[Trial]:
        """Trials for this worker to `end`, until `most` have ended. It waits for the others', in case they die."""
        while True:
            with self._lock:
                claim = self._claim(most, propose)
                if claim:
                    for name, distribution in space.distributions.items():
                        claim[0]._suggest(name, distribution)  # gives the enqueued value
                elif all(trial.state.is_finished() for trial in self.study.trials):
                    return
            if not claim:
                time.sleep(_WAIT_SECONDS)
                continue
            trial, lock = claim
            try:
                if self._keeps_dying(trial):
                    self.end(trial, "lost", TrialState.FAIL, message="its workers died again and again")
                else:
                    yield trial
            finally:
                lock.release()

    def end(self, trial: Trial, outcome: str, state: TrialState, value: float | None = None, **facts: Any) -> None:
        for name, fact in (facts | {"outcome": outcome}).items():
            trial.set_user_attr(name, fact)
        self.study.tell(trial, value, state)
