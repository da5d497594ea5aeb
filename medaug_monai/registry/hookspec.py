"""The hooks that a plugin can implement. Its entry point, in the group `medaug_monai`, names the module with them."""

from collections.abc import Mapping
from pathlib import Path

import pluggy

GROUP = "medaug_monai"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def medaug_transforms() -> Mapping[str, str]:
    """Recipe names, each with its class as `"module:Class"`. A class is imported only when it is used."""
    raise NotImplementedError


@hookspec
def medaug_families() -> Mapping[str, str]:
    """Names for `medaug train`, each with its `Family` as `"module:Class"`."""
    raise NotImplementedError


@hookspec
def medaug_presets() -> Mapping[str, Path]:
    """Preset names, each with its YAML recipe."""
    raise NotImplementedError
