"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import InputError

Images = Annotated[
    str, Argument(metavar="IMAGES", help="A file, a folder, a quoted glob, or a datalist (Decathlon JSON or CSV).")
]
Labels = Annotated[str | None, Option(help="The labels, given like IMAGES and paired with them by name.")]
Recipe = Annotated[str, Option(help="A preset's name, such as ct or fundus, or a YAML file.")]
Copies = Annotated[int, Option(min=1, help="Augmented copies of each scan.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Bundle = Annotated[
    str, Argument(metavar="BUNDLE", help="A bundle's folder, or a shipped name such as retina_two_stage.")
]
Out = Annotated[Path, Argument(metavar="OUT", help="The folder to write into.")]
Minutes = Annotated[float | None, Option(help="The whole command's budget.  [default: 30]")]
Changes = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Changes one setting; repeat it.")]


def parse_changes(changes: list[str] | None) -> dict[str, Any]:
    from ..transforms.recipes import parse_yaml

    parts = [change.partition("=") for change in changes or ()]
    for name, equals, _ in parts:
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {name!r}")
    return {name.strip(): parse_yaml(value, f"--set {name}") for name, _, value in parts}
