"""`medaug score`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from .. import pages
from ..errors import InputError
from ..files.cases import Case, Location, cases_to_judge
from ..files.results import check_replaceable, write_results
from ..files.spacing import evenly_spaced
from ..learning.form import Form
from ..learning.pictures import Original, survey
from ..learning.similarity import similarity_to_nearest
from ..learning.tensors import resized
from ..scoring.collapse import collapse
from ..scoring.copies import find_copies
from ..scoring.distances import beside_floor, covered, frechet, kid
from ..scoring.features import Features
from ..scoring.verdict import verdict

VERSION = 1
_FEWEST, _MOST = 4, 10_000
_MOST_COMPARED, _COMPARED_SIDE = 500, 128  # for the pixel measures
_SHOWN = 12


def _cases(location: Location, role: str) -> list[Case]:
    cases = cases_to_judge(location)
    if not _FEWEST <= len(cases) <= _MOST:
        raise InputError(f"{role} takes from {_FEWEST} to {_MOST:,} images, but {location} holds {len(cases):,}")
    return cases


def _units(cases: Sequence[Case], form: Form) -> Iterator[np.ndarray]:
    return (Original(case).unit(form) for case in cases)


def _pixel_measures(sets: Sequence[Sequence[Case]], form: Form, side: int) -> dict[str, Any]:
    square = (min(max(side, 7), _COMPARED_SIDE),) * 2  # SSIM's window is 7 px
    units = (map(torch.from_numpy, _units(evenly_spaced(cases, _MOST_COMPARED), form)) for cases in sets)
    known, made = (torch.cat([resized(unit[None], square) for unit in part]) for part in units)
    values, floors = similarity_to_nearest(made, known), similarity_to_nearest(known)
    return {name: {"value": values[name], "floor": floors[name]} for name in values}


def score(
    real: Location, synthetic: Location, out: Location, weights: Location | None = None, fid: bool = False
) -> dict[str, Any]:
    """Measures synthetic 2D images against real ones. Returns what it writes to `results.json`.

    Args:
        real: To find copies, the images that the generator learnt from.
        weights: DINOv2-small's `model.safetensors`. By default it is downloaded.
        fid: Whether to add Inception FID, through pytorch-fid.
    """
    folder, sets = Path(out).expanduser(), [_cases(real, "REAL"), _cases(synthetic, "SYNTHETIC")]
    check_replaceable(folder, "copies")
    (form, real_side), (_, synthetic_side) = (survey([Case(case.image) for case in cases]) for cases in sets)
    side = min(real_side, synthetic_side)
    dinov2 = Features.dinov2(side, Path(weights) if weights else None)
    inception = Features.inception(side) if fid else None

    def features(extract: Features) -> list[torch.Tensor]:
        return [extract(tqdm(_units(cases, form), "features", len(cases))) for cases in sets]

    (known, made), copies = features(dinov2), find_copies(*sets)
    results = {
        "version": VERSION,
        "real_images": len(known),
        "synthetic_images": len(made),
        "compared_at": dinov2.side,
        "frechet": beside_floor(frechet, known, made),
        "kid": beside_floor(kid, known, made),
        **({"fid": beside_floor(frechet, *features(inception))} if inception else {}),
        "precision": covered(made, by=known),
        "recall": covered(known, by=made),
        **_pixel_measures(sets, form, side),
        **collapse(known, made),
        "copies": list(dict.fromkeys(copy.case.image.name for copy in copies)),
        "copied": [copy.described() for copy in copies],
    }
    results["sentence"] = verdict(results)
    samples = [[pages.tile(unit) for unit in _units(evenly_spaced(cases, _SHOWN), form)] for cases in sets]
    shown = [(copy.described(), *map(pages.tile, copy.pictures(form))) for copy in copies]
    report = pages.render("medaug_monai.scoring", "report.html.jinja", results=results, samples=samples, copies=shown)
    write_results(folder, results, report)
    return results
