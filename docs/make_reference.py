"""Writes transforms.md and its pictures from the registry: python docs/make_reference.py"""

import dataclasses
import inspect
import re
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from medaug_monai import Augmentd, Generative, Step, SyntheticPairs
from medaug_monai.files.scan import Scan
from medaug_monai.jobs.demonstrating import retina
from medaug_monai.jobs.drawing import Window, draw_planes
from medaug_monai.registry import installed

DOCS = Path(__file__).parent
SIDE = 192
SHOWN_WITH = {"patch": {"size": 96}}  # where a class's example is too small to see
INTRODUCTION = """# Transforms

<!-- Written by docs/make_reference.py. -->

Each picture shows the original, then three draws with the arguments below it; labels that move are outlined. A range is
`[low, high]`, drawn uniformly. A lone number is exact, except where the default spans zero: there it means ± that.
"""


def own(catalogue):
    return [provided for provided in catalogue if provided.distribution == "medaug-monai"]


def argument_table(cls):
    described = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", inspect.getdoc(cls), re.MULTILINE)
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    rows = ["| Argument | Default | Meaning |", "|---|---|---|"]
    for name, meaning in described:
        default = "required" if defaults[name] is dataclasses.MISSING else f"`{defaults[name]!r}`"
        rows.append(f"| `{name}` | {default} | {' '.join(meaning.split())} |")
    return "\n".join(rows)


def prose(cls):
    return inspect.getdoc(cls).partition("\nArgs:")[0].strip()


def shown_arguments(provided):
    return provided.load().example | SHOWN_WITH.get(provided.name, {})


def page():
    parts = [INTRODUCTION, "## Arguments of every transform\n", argument_table(Step), ""]
    parts += ["## Augmentd\n", prose(Augmentd), "", argument_table(Augmentd), ""]
    parts += ["## Arguments of every generator\n", argument_table(Generative), ""]
    for provided in own(installed().transforms):
        cls = provided.load()
        entry = yaml.safe_dump({provided.name: shown_arguments(provided)}, default_flow_style=True, width=200).strip()
        parts += [f"## {provided.name}: {cls.__name__}\n", prose(cls), "", argument_table(cls), ""]
        parts += [f"![{provided.name}](images/{provided.name}.jpg)\n", f"`{entry}`\n"]
    parts += ["## Presets\n", "| Name | For | Steps |", "|---|---|---|"]
    for provided in own(installed().presets):
        recipe = yaml.safe_load(Path(provided.target).read_bytes())
        steps = ", ".join(name for step in recipe["steps"] for name in step)
        parts.append(f"| `{provided.name}` | {recipe['description']} | {steps} |")
    return "\n".join(parts) + "\n"


def draw_pictures():
    for provided in own(installed().transforms):
        if issubclass(provided.load(), Generative):
            sample = {
                key: pair.numpy().astype(np.uint8) for key, pair in SyntheticPairs("retina_two_stage", 1)[0].items()
            }
        else:
            image, label = retina(SIDE)
            sample = {"image": image.T, "label": label.T[None]}
        transform = provided.load()(list(sample), **shown_arguments(provided), prob=1).set_random_state(0)
        tiles = []
        for shown in [sample, *(transform(sample) for _ in range(3))]:
            outlined = Scan(shown["label"], None, None) if transform.is_geometric else None
            tiles += draw_planes(Scan(shown["image"], None, None), outlined, Window(0, 255), SIDE)
        Image.fromarray(np.hstack(tiles)).save(DOCS / "images" / f"{provided.name}.jpg", quality=80)


if __name__ == "__main__":
    (DOCS / "transforms.md").write_text(page(), encoding="utf-8")
    draw_pictures()
