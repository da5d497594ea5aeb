from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Annotated

from typer import Argument, Option, Typer

from ..errors import InputError
from .options import Images, Labels, Out

app = Typer(help="Choose and cut the images to train on.", no_args_is_help=True, rich_markup_mode=None)
Datalist = Annotated[Path, Argument(metavar="OUT.json", help="The datalist to write.")]


@app.command()
def select(
    images: Images,
    out: Datalist,
    table: Annotated[Path, Option(help="A CSV table with a column of the images' names.")],
    where: Annotated[list[str], Option(metavar="COLUMN=VALUE", help="Repeat it for more columns, or more values.")],
    labels: Labels = None,
) -> None:
    """List the images whose row in a table meets conditions."""
    from ..jobs.prepare.selecting import select_by_table

    conditions = defaultdict(list)
    for column, equals, value in (condition.partition("=") for condition in where):
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE, not {column!r}")
        conditions[column.strip().lower()].append(value)
    print(f"Listed {select_by_table(images, out, table, conditions, labels)} images in {out}")


@app.command()
def tones(
    images: Images,
    out: Datalist,
    labels: Labels = None,
    darkest: Annotated[int | None, Option(min=1, help="Keeps only so many of the darkest.")] = None,
    lightest: Annotated[int | None, Option(min=1, help="Keeps only so many of the lightest.")] = None,
) -> None:
    """List images with their measured skin tone, darkest first."""
    from ..jobs.prepare.selecting import select_by_tone

    found = select_by_tone(images, out, labels, darkest, lightest)
    lightness, angle = (median(tone[name] for tone in found) for name in ("lightness", "ita"))
    print(f"Listed {len(found)} images in {out}: median lightness {lightness:.1f}, typology angle {angle:.0f} degrees")


@app.command()
def patches(
    images: Images,
    out: Out,
    size: Annotated[int, Option(min=1, help="A patch's side, in pixels.")] = 256,
    labels: Labels = None,
    box: Annotated[
        tuple[int, int, int, int] | None, Option(metavar="LEFT TOP RIGHT BOTTOM", help="Cuts only from this part.")
    ] = None,
    saturation: Annotated[list[float] | None, Option(help="A factor; repeat it for a copy at each.")] = None,
) -> None:
    """Cut patches of plain skin, outside any labels."""
    from ..jobs.prepare.cutting import cut_patches

    print(f"Wrote {cut_patches(images, out, size, labels, box, saturation or (1,))} patches to {out}")
