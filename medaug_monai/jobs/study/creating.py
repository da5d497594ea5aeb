"""`medaug study create`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ...errors import InputError
from ...files.cases import Location
from ...study.blinding import Blinder
from ...study.collecting import Exhibit, find_images, from_folder, from_sources
from ...study.database import check_unused, write_study
from ...study.items import Item, choose_items
from ...study.stages import STAGES

_log = logging.getLogger(__name__)
_MOST_ITEMS, _SIDES = 1000, (16, 2048)
_LEAST_GENERATED, _SAMPLED = 0.25, 10


def _check(stages: Sequence[str] | None, items: int, pool: int, size: int) -> None:
    if stages is not None and not (stages and set(stages) <= set(STAGES)):
        raise InputError(f"stages takes some of {', '.join(STAGES)}, not {stages!r}")
    for name, value, (low, high) in (
        ("items", items, (1, _MOST_ITEMS)),
        ("pool", pool, (items, _MOST_ITEMS)),
        ("size", size, _SIDES),
    ):
        if not (isinstance(value, int) and low <= value <= high):
            raise InputError(f"{name} must be from {low} to {high}, not {value!r}")


def _warn_if_mostly_real(items: Sequence[Item]) -> None:
    """Around thin labels such as vessels, a replaced background leaves little of the generator's work to judge."""
    shown = [item.first for item in items if item.first.original and not STAGES[item.stage].needs_backgrounds]
    if shown and (share := fmean(one.foreground().mean() for one in shown[:_SAMPLED])) < _LEAST_GENERATED:
        plain = ",".join(name for name, stage in STAGES.items() if not stage.needs_backgrounds)
        _log.warning(
            f"With replaced backgrounds, {1 - share:.0%} of each synthetic image is real, which flatters the generator "
            f"in the stages single and timed. To show whole generated images, give --stages {plain}"
        )


def create_study(
    real: Location,
    synthetic: Location,
    study: Location,
    items: int = 10,
    pool: int | None = None,
    stages: Sequence[str] | None = None,
    sources: Location | None = None,
    replaced: Location | None = None,
    only_synthetic: bool = False,
    size: int = 512,
    crop: bool = False,
    intro: str = "",
    completion_code: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Writes a blinded reader study into the folder `study`, and returns its settings.

    Args:
        items: For each reader, in each stage.
        pool: How many items a stage has, of which each reader gets `items`. By default all get the same.
        stages: By default all that the images allow.
        sources: The images that `generate` drew the synthetic ones from, if they are not among `real`.
        replaced: The synthetic images, under the same names, with backgrounds that were replaced elsewhere.
        only_synthetic: Whether to leave the real controls out of the stages that show one image.
        size: The most pixels on the longer side.
        crop: Whether to crop the real images to the synthetic ones' proportions, instead of stretching both alike.
        intro: Text for the first page.
        completion_code: One for all readers. By default each gets their own.
        seed: Decides which images are used. Order and sides never depend on it.
    """
    folder, pool = Path(study).expanduser(), items if pool is None else pool
    _check(stages, items, pool, size)
    check_unused(folder)
    real_cases, fake_cases = find_images(real), find_images(synthetic)
    real_files = {case.image.files[0].resolve() for case in real_cases}
    if both := [case.image for case in fake_cases if case.image.files[0].resolve() in real_files]:
        raise InputError(f"{both[0]} is among both the real and the synthetic images")
    best = generated = [Exhibit("generated", case) for case in fake_cases]
    chosen = [name for name in STAGES if stages is None or name in stages]
    if replaced is not None:
        best = from_folder(fake_cases, replaced)
    elif sources is not None or any(STAGES[name].needs_backgrounds for name in chosen):
        try:
            best = from_sources(fake_cases, real_cases if sources is None else find_images(sources))
        except InputError as error:
            if stages is not None or sources is not None:
                raise
            _log.warning(f"The two stages with replaced backgrounds are left out: {error}")
            chosen = [name for name in chosen if not STAGES[name].needs_backgrounds]

    controls = [Exhibit("real", case) for case in real_cases]
    made = choose_items(chosen, controls, list(zip(generated, best, strict=True)), pool, only_synthetic, seed)
    blinder = Blinder(list(dict.fromkeys(one for _, *pair in made for one in pair if one)), size, crop)
    _warn_if_mostly_real(made)
    settings = {
        "items": {name: min(items, sum(item.stage == name for item in made)) for name in chosen},
        "size": list(blinder.size),
        "aspect": blinder.aspect,
        "intro": intro,
        "code": completion_code,
    }
    write_study(folder, settings, made, blinder.png)
    return settings
