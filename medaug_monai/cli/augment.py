from typing import Annotated

from typer import Option

from .options import Copies, Images, Labels, Out, Recipe, Seed


def command(
    images: Images,
    out: Out,
    recipe: Recipe,
    labels: Labels = None,
    copies: Copies = 1,
    seed: Seed = 0,
    workers: Annotated[int | None, Option(min=1, help="Cores to use. By default all.")] = None,
) -> None:
    """Write augmented copies of scans and their labels."""
    from ..jobs.augmenting import augment

    count = augment(images, out, recipe, labels, copies, seed, workers)
    print(f"Wrote {count} sample{'s' * (count != 1)} to {out}")
