from pathlib import Path
from typing import Annotated

from typer import Argument


def command(out: Annotated[Path, Argument(help="The folder to write into.")] = Path("medaug-demo")) -> None:
    """Augment a sample retina and generate others; needs no download."""
    from ..jobs.demonstrating import demo

    sheet = demo(out)
    print(f"Wrote augmented and synthetic pairs to {out}. Open {sheet} and {sheet.with_name('synthetic.png')}.")
