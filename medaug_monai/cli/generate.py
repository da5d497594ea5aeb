from typing import Annotated

from typer import Option

from .options import Bundle, Out, Seed


def command(
    bundle: Bundle,
    out: Out,
    count: Annotated[int, Option(min=1, help="How many pairs.")],
    inputs: Annotated[str | None, Option(help="The images of --labels, whose field of view is then kept.")] = None,
    labels: Annotated[str | None, Option(help="Draws images for these label maps, in turn.")] = None,
    seed: Seed = 0,
) -> None:
    """Write synthetic images with their labels."""
    from ..jobs.generating import generate

    print(f"Wrote {generate(bundle, out, count, inputs, labels, seed)} pair{'s' * (count != 1)} to {out}")
