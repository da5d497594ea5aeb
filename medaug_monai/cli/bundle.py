from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

app = Typer(help="Work with MONAI bundles.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def copy(
    name: Annotated[str, Argument(metavar="NAME", help="A shipped bundle's name, or a bundle's folder.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to write into.")],
) -> None:
    """Copy a bundle, without its training's working files."""
    from ..jobs.copying import copy_bundle

    print(f"Wrote {copy_bundle(name, folder)}")
