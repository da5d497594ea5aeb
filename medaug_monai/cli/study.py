from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from .options import Out

app = Typer(help="Ask people whether synthetic images look real.", no_args_is_help=True, rich_markup_mode=None)
Study = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")]


@app.command()
def create(
    real: Annotated[str, Argument(metavar="REAL", help="Real images: a folder, a quoted glob or a datalist.")],
    synthetic: Annotated[str, Argument(metavar="SYNTHETIC", help="Synthetic ones, such as what generate wrote.")],
    study: Study,
    items: Annotated[int, Option(help="For each reader, in each stage.")] = 10,
    pool: Annotated[int | None, Option(help="Items in each stage, shared out evenly.  [default: --items]")] = None,
    stages: Annotated[str | None, Option(help="Of single,timed,generated,replaced,backgrounds,quality.")] = None,
    sources: Annotated[str | None, Option(help="The images that generate drew from.  [default: REAL]")] = None,
    replaced: Annotated[str | None, Option(help="SYNTHETIC's images with backgrounds that you replaced.")] = None,
    only_synthetic: Annotated[bool, Option("--only-synthetic", help="No real controls among single images.")] = False,
    size: Annotated[int, Option(help="The most pixels on the longer side.")] = 512,
    crop: Annotated[bool, Option("--crop", help="Crops the real images to the synthetic ones' proportions.")] = False,
    intro: Annotated[str, Option(help="Text for the first page.")] = "",
    completion_code: Annotated[str | None, Option(help="One for all readers. By default each gets their own.")] = None,
    seed: Annotated[int, Option(help="Decides which images are used.")] = 0,
) -> None:
    """Make a blinded study from real and synthetic images."""
    from ..jobs.study.creating import create_study

    chosen = None if stages is None else stages.replace(",", " ").split()
    design = items, pool, chosen, sources, replaced, only_synthetic
    settings = create_study(real, synthetic, study, *design, size, crop, intro, completion_code, seed)
    counts = ", ".join(f"{count} {stage}" for stage, count in settings["items"].items())
    print(f"Wrote the study {study}, with these items at {settings['size'][0]} by {settings['size'][1]} px: {counts}")


@app.command()
def invite(
    study: Study,
    readers: Annotated[int, Option(help="How many links there are to be, with those made before.")],
    address: Annotated[str, Option(help="Where the readers reach the server.")] = "http://127.0.0.1:8000",
) -> None:
    """Print personal links. From then on, the study admits nobody without one."""
    from ..jobs.study.serving import invite_readers

    print("\n".join(invite_readers(study, readers, address)))


@app.command()
def serve(
    study: Study,
    port: Annotated[int, Option(help="0 takes a free one.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on; any but loopback needs personal links.")] = "127.0.0.1",
) -> None:
    """Serve the study to browsers; run it again to resume."""
    from ..jobs.study.serving import serve_study

    serve_study(study, port, host)


def _line(stage: dict[str, Any]) -> str:
    low, high = stage["interval"]
    return f"{stage['title']}: {stage['outcome']} {stage['rate']:.0%} of the time ({low:.0%} to {high:.0%})"


@app.command()
def report(
    study: Study,
    out: Out,
    exclude: Annotated[
        list[int] | None, Option(help="A reader's number, such as your own trial run; repeat it.")
    ] = None,
) -> None:
    """Report the answers so far."""
    from ..jobs.study.reporting import report_study

    results = report_study(study, out, exclude or ())
    who = "These answers are scripted, and not people's. Scripted readers" if results["scripted"] else "Readers"
    print(f"{who}: {results['readers']}", *map(_line, results["stages"].values()), sep="\n")
    print(f"Wrote {out / 'report.html'}")
