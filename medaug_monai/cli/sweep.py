from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Changes, Images, Labels, Out, Seed, parse_changes


def command(
    family: Annotated[str, Argument(metavar="FAMILY", help="Such as dcgan; `medaug list` shows all.")],
    images: Images,
    out: Out,
    space: Annotated[str, Option(metavar="FILE", help="A YAML file of what varies; or edges_paper or cyclegan_paper.")],
    trials: Annotated[int | None, Option(help="For the whole sweep.  [default: 20, or all of a grid]")] = None,
    labels: Labels = None,
    target: Annotated[str | None, Option(help="For cyclegan: images of the domain to translate into.")] = None,
    metric: Annotated[str, Option(help="kid, frechet or ssim, against the validation images.")] = "kid",
    search: Annotated[str, Option(help="tpe, random or grid.")] = "tpe",
    minutes: Annotated[float | None, Option(help="Roughly, the whole command's budget.  [default: 30]")] = None,
    steps: Annotated[int | None, Option(help="A budget of steps for each stage of each trial.")] = None,
    size: Annotated[int | None, Option(help="Pixels, a power of two. By default the images', within reason.")] = None,
    config: Annotated[str | None, Option(help="As for train.  [default: the space's own, or small]")] = None,
    changes: Changes = None,
    samples: Annotated[int, Option(help="The most generated and validation images for one score.")] = 64,
    prune: Annotated[bool, Option(help="Whether to stop hopeless trials early.")] = True,
    workers: Annotated[int, Option(help="Processes on this machine; they share its cores and GPUs.")] = 1,
    storage: Annotated[str | None, Option(metavar="URL", help="A database for Optuna, instead of a file.")] = None,
    wandb: Annotated[str | None, Option(metavar="PROJECT", help="Also sends figures to Weights & Biases.")] = None,
    weights: Annotated[Path | None, Option(help="DINOv2-small's model.safetensors, to spare the download.")] = None,
    seed: Seed = 0,
) -> None:
    """Search a family's settings; run it again to resume, or elsewhere to help."""
    from ..jobs.sweep.sweeping import sweep

    trial = minutes, steps, size, config, parse_changes(changes), samples, prune
    results = sweep(
        family,
        images,
        out,
        space,
        trials,
        labels,
        target,
        metric,
        search,
        *trial,
        workers,
        storage,
        wandb,
        weights,
        seed,
    )
    print(results["sentence"])
    print(f"Wrote the bundle {out / 'best'} and {out / 'report.html'}")
