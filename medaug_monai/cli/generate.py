from typing import Annotated

from typer import Option

from .options import Bundle, Out, Seed


def command(
    bundle: Bundle,
    out: Out,
    count: Annotated[int, Option(min=1, help="How many samples.")],
    inputs: Annotated[str | None, Option(help="The images to translate, in turn; or the images of --labels.")] = None,
    labels: Annotated[str | None, Option(help="Label maps to draw images for; or those of --inputs.")] = None,
    seed: Seed = 0,
    allow_copies: Annotated[bool, Option("--allow-copies", help="Writes copies of training images too.")] = False,
) -> None:
    """Write synthetic images, with their labels where there are any."""
    from ..execution.ranks import joined
    from ..jobs.generating import generate

    with joined() as team:
        generate(bundle, out, count, inputs, labels, seed, allow_copies)
    if team.leads:
        print(f"Wrote {count} sample{'s' * (count != 1)} to {out}")
