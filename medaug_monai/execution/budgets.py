"""The budgets that `train`, `evaluate` and `sweep` take."""

import math
import time

from ..errors import InputError

DEFAULT_MINUTES = 30
_RESERVE_SECONDS, _RESERVE_SHARE = 20, 0.2  # for starting Python, and for checking and writing the results


def check_budget(minutes: float | None, steps: int | None, seed: int = 0) -> None:
    for name, value in {"minutes": minutes, "steps": steps}.items():
        if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
            raise InputError(f"{name} must be a number above 0, not {value!r}")
    if not 0 <= seed < 2**63:
        raise InputError(f"seed must be from 0 to 2**63, not {seed}")


def deadline(minutes: float | None) -> float:
    """When training must end, on the monotonic clock."""
    if minutes is None:
        return math.inf
    return time.monotonic() + 60 * minutes - min(_RESERVE_SECONDS, _RESERVE_SHARE * 60 * minutes)
