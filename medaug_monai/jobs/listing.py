"""`medaug list`. It imports no transform, and so no torch."""

import ast
import importlib.util
from pathlib import Path
from typing import Any

import yaml

from ..registry import Provided, installed


def _class_summary(provided: Provided) -> str:
    """The first line of the class's docstring, read from its source."""
    spec = importlib.util.find_spec(provided.target.partition(":")[0])
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"no module {provided.target.partition(':')[0]}")
    for node in ast.parse(Path(spec.origin).read_bytes()).body:
        if isinstance(node, ast.ClassDef) and node.name == provided.class_name:
            return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""


def _preset_summary(provided: Provided) -> str:
    recipe = yaml.safe_load(Path(provided.target).read_bytes())
    return str(recipe.get("description", "")) if isinstance(recipe, dict) else ""


def list_installed() -> dict[str, list[Any]]:
    """The `transforms`, `families` and `presets` of every plugin, and any `problems` in loading them."""
    registry = installed()
    problems = registry.problems

    def row(provided: Provided, summarise: Any) -> dict[str, str]:
        try:
            summary = summarise(provided)
        except Exception as error:
            summary = ""
            problems.append(f"{provided.distribution} provides {provided.name!r}, but it cannot be read: {error!r}")
        return {"name": provided.name, "distribution": provided.distribution, "summary": summary}

    transforms = [row(item, _class_summary) | {"class": item.class_name} for item in registry.transforms]
    presets = [row(item, _preset_summary) for item in registry.presets]
    families = [row(item, _class_summary) for item in registry.families]
    return {"transforms": transforms, "families": families, "presets": presets, "problems": problems}
