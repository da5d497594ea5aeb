"""Runs a job's tasks on all cores and ranks. Threads suffice: the kernels, torch and the codecs release the GIL."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from tqdm import tqdm

from ..errors import InputError
from ..files.output import OutputFolder
from ..files.writing import remove_partial_files
from .ranks import team

_FAILURES_SHOWN = 20


@contextmanager
def kernel_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _outcomes[Task](
    work: Callable[[Task], Iterator[None]], tasks: Sequence[Task], samples: int, threads: int
) -> set[str | None]:
    """Each failure's message, and None if any task went well."""
    stopping, waiting, lock = threading.Event(), iter(tasks), threading.Lock()
    outcomes: set[str | None] = set()

    def take_turns() -> None:
        try:
            while not stopping.is_set():
                with lock:
                    task = next(waiting, None)
                if task is None:
                    return
                attempt(task)
        except BaseException:
            stopping.set()
            raise

    def attempt(task: Task) -> None:
        try:
            for _ in work(task):
                progress.update()
                if stopping.is_set():
                    break
            outcomes.add(None)
        except InputError as error:
            outcomes.add(str(error))

    with tqdm(total=samples, unit="sample", disable=not team().leads) as progress, ThreadPoolExecutor(threads) as pool:
        try:
            for running in [pool.submit(take_turns) for _ in range(threads)]:
                running.result()
        finally:
            stopping.set()
    return outcomes


def run_all[Task](
    work: Callable[[Task], Iterator[None]],
    tasks: Sequence[Task],
    samples: int,
    out: Path | OutputFolder,
    cores: int,
    at_once: int | None = None,
    cores_each: int | None = None,
) -> None:
    """`work` yields after each sample. A task with bad input does not stop the others; it is named at the end."""
    started, own = time.time(), team().share(tasks)
    path, indexed = (out, []) if isinstance(out, Path) else (out.path, [out])
    threads = max(min(cores, len(own), at_once or cores), 1)
    try:
        with kernel_threads(cores_each or cores // threads):
            outcomes = set().union(*team().gathered(_outcomes(work, own, samples * len(own) // len(tasks), threads)))
    except BaseException:
        for folder in indexed if team().size == 1 else ():
            with suppress(OSError):  # a full disk; the journal still holds what is done
                folder.write_indexes(finished=False)
        raise
    failures = sorted(filter(None, outcomes))
    if team().leads:
        remove_partial_files(path, before=started)
        for folder in indexed:
            folder.write_indexes(finished=not failures)
    team().gathered(None)  # a rank that left with a failure would have torchrun end the leader
    if failures:
        summary = f"{len(failures)} failed" + f"; the rest are in {path}" * (None in outcomes)
        raise InputError("\n".join([*failures[:_FAILURES_SHOWN], summary]))
