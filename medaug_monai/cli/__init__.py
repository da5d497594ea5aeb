"""The `medaug` command. Each subcommand imports its job only when it runs, so that help appears at once."""

import sys

import typer

from ..errors import DivergedError, InputError, OnlyCopiesError, PluginError
from . import (
    augment,
    bundle,
    demo,
    evaluate,
    generate,
    listing,
    plugin,
    prepare,
    preview,
    score,
    segment,
    study,
    sweep,
    train,
)
from .starting import started_quickly

app = typer.Typer(
    help="Augment 2D and 3D medical images together with their labels, by classic transforms and by GANs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich would double the time that --help takes
    pretty_exceptions_enable=False,
)
app.command("demo")(started_quickly(demo.command))
app.command("list")(listing.command)
app.command("preview")(started_quickly(preview.command))
app.command("augment")(started_quickly(augment.command))
app.command("train")(train.command)
app.command("generate")(started_quickly(generate.command))
app.command("segment")(started_quickly(segment.command))
app.command("evaluate")(evaluate.command)
app.command("score")(started_quickly(score.command))
app.command("sweep")(sweep.command)
app.add_typer(study.app, name="study")
app.add_typer(prepare.app, name="prepare")
app.add_typer(bundle.app, name="bundle")
app.add_typer(plugin.app, name="plugin")


def main() -> None:
    try:
        app(prog_name="medaug")
    except (DivergedError, InputError, OnlyCopiesError, PluginError, OSError) as error:
        sys.exit(f"Error: {error}")
