"""The module that the entry point names. Keep it light: every use of medaug-monai imports it."""

from pathlib import Path

from medaug_monai import hookimpl


@hookimpl
def medaug_transforms() -> dict[str, str]:
    return {"posterize": "medaug_template.posterize:RandPosterized"}


@hookimpl
def medaug_presets() -> dict[str, Path]:
    return {"coarse": Path(__file__).parent / "coarse.yaml"}
