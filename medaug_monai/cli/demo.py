from pathlib import Path
from typing import Annotated

from typer import Argument


def command(out: Annotated[Path, Argument(help="The folder to write into.")] = Path("medaug-demo")) -> None:
    """Augment a sample retina; needs no download."""
    from ..jobs.demonstrating import demo

    print(f"Wrote augmented images and labels to {out}. Open {demo(out)} to see them.")
