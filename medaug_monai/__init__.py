"""Fast, exact augmentation of medical images, as MONAI dictionary transforms.

Names load on first use, because importing MONAI takes seconds. `__init__.pyi` lists ours; every installed plugin's
transforms resolve here too.
"""

import warnings
from typing import Any

import lazy_loader

from .loading import collector_paused

_own_attribute, _own_names, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name in __all__ or name.startswith("_"):
        with collector_paused():
            return _own_attribute(name)
    from .registry import installed

    registry = installed()
    if name in registry.classes:
        return registry.classes[name].load()
    message = f"medaug_monai: {registry.classes.explain_missing(name)}"
    if registry.failures and name[0].isupper():  # `from ... import` and bundle configs both hide the error's text
        warnings.warn(message, stacklevel=2)
    raise AttributeError(message)


def __dir__() -> list[str]:
    from .registry import installed

    return [*_own_names(), *(provided.class_name for provided in installed().classes)]
