"""Arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

Images = Annotated[
    str, Argument(metavar="IMAGES", help="A file, a folder, a quoted glob, or a datalist (Decathlon JSON or CSV).")
]
Labels = Annotated[str | None, Option(help="The labels, given like IMAGES and paired with them by name.")]
Recipe = Annotated[str, Option(help="A preset's name, such as ct or fundus, or a YAML file.")]
Copies = Annotated[int, Option(min=1, help="Augmented copies of each scan.")]
Seed = Annotated[int, Option(help="The same seed gives the same copies.")]
