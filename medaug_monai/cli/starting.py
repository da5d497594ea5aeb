"""A quicker start for the commands that take seconds: importing MONAI is most of a small job."""

import gc
import sys
from collections.abc import Callable
from functools import wraps

from ..loading import collector_paused
from ..registry import installed

# MONAI imports each of these if it is installed, for its text models, tables, plots and the like.
_UNUSED_EXTRAS = ("matplotlib", "pandas", "scipy.signal", "sklearn", "tensorboard", "torchio", "transformers")


def _import_monai() -> None:
    """Only MONAI takes the extras for missing; anything that is imported later finds them.

    Someone else's plugin may need the parts of MONAI that are built on them, so then nothing is hidden.
    """
    provided = [*installed().transforms, *installed().families]
    are_ours = all(one.target.startswith("medaug_plugins.") for one in provided)
    hidden = [name for name in _UNUSED_EXTRAS if are_ours and name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        with collector_paused():
            import monai  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
    if "triton" not in sys.modules:  # it would report its frozen objects as leaks
        gc.freeze()  # or each collection, and those at exit, would walk all of torch


def started_quickly[**Arguments](command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    @wraps(command)
    def started(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        if "monai" not in sys.modules:
            _import_monai()
        command(*arguments, **options)

    return started
