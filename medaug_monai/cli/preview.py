from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Copies, Images, Labels, Recipe, Seed


def command(
    images: Images,
    recipe: Recipe,
    out: Annotated[Path, Option(help="The PNG or JPEG file to write.")],
    labels: Labels = None,
    copies: Copies = 4,
    scans: Annotated[int, Option(min=1, help="How many scans to show.")] = 3,
    seed: Seed = 0,
) -> None:
    """Draw a contact sheet of what a recipe does."""
    from ..jobs.previewing import preview

    print(f"Wrote {preview(images, out, recipe, labels, copies, scans, seed)}")
