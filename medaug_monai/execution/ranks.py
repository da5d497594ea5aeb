"""The processes that torchrun starts for one command. They share its tasks, and must all see its folders."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from torch import distributed

_LONGEST_WAIT = timedelta(days=2)  # for the slowest rank; torchrun itself ends the job if one dies


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    on_this_machine: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share[Task](self, tasks: Sequence[Task]) -> Sequence[Task]:
        return tasks[self.rank :: self.size]

    def gathered(self, value: Any) -> list[Any]:
        """Every rank's value, once all have come this far."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values


_team: ContextVar[Team] = ContextVar("team")


def team() -> Team:
    return _team.get(Team())


@contextmanager
def joined() -> Iterator[Team]:
    """Only the commands join. A function that someone's training script calls on one rank must not wait for others."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team()
        return
    distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
    neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    token = _team.set(Team(distributed.get_rank(), distributed.get_world_size(), neighbours))
    try:
        yield team()
    finally:
        _team.reset(token)
        distributed.destroy_process_group()
