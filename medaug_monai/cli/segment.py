from typing import Annotated

from typer import Option

from .options import Bundle, Images, Out


def command(
    bundle: Bundle,
    images: Images,
    out: Out,
    probabilities: Annotated[bool, Option("--probabilities", help="Adds each class's, as .npy.")] = False,
) -> None:
    """Write a label map for each image."""
    from ..execution.ranks import joined
    from ..jobs.segmenting import segment

    with joined() as team:
        count = segment(bundle, images, out, probabilities)
    if team.leads:
        print(f"Wrote {count} label map{'s' * (count != 1)} to {out}")
