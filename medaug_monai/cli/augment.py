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
    dry_run: Annotated[bool, Option("--dry-run", help="Shows the pairs and the disk space needed, and stops.")] = False,
) -> None:
    """Write augmented copies of scans and their labels."""
    from tqdm import tqdm

    from ..execution.ranks import joined
    from ..jobs.augmenting import augment, rehearse

    if dry_run:
        plan = rehearse(images, out, recipe, labels, copies, seed)
        for case in plan["cases"]:
            print(f"{case.image}  with  {case.label or 'no label'}" + f"  and the fov {case.fov}" * bool(case.fov))
        needed, free = (tqdm.format_sizeof(plan[name], "B") for name in ("bytes", "free"))
        count = len(plan["cases"]) * copies
        print(f"Would write {count} samples to {out}: about {needed} of disk space, with {free} free")
        return
    with joined() as team:
        count = augment(images, out, recipe, labels, copies, seed, workers)
    if team.leads:
        print(f"Wrote {count} sample{'s' * (count != 1)} to {out}")
