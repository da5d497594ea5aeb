"""`medaug score`."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from torch import Tensor

from .. import pages
from ..errors import InputError
from ..files.cases import Case, Location, cases_to_judge
from ..files.results import check_replaceable, write_results
from ..learning.pictures import survey
from ..learning.similarity import similarity_to_nearest
from ..scoring.collapse import FEWEST_INPUTS, collapse, one_for_each_input
from ..scoring.copies import CopyFinder, marks_of
from ..scoring.distances import beside_floor, covered, frechet, kid
from ..scoring.examining import examine
from ..scoring.features import Features
from ..scoring.verdict import verdict

VERSION = 1
_FEWEST, _MOST = 4, 10_000


def _cases(location: Location, role: str) -> list[Case]:
    cases = cases_to_judge(location)
    if not _FEWEST <= len(cases) <= _MOST:
        raise InputError(f"{role} takes from {_FEWEST} to {_MOST:,} images, but {location} holds {len(cases):,}")
    return cases


def _variety(known: Tensor, made: Tensor, cases: Sequence[Case]) -> dict[str, Any]:
    distinct = made[one_for_each_input(cases)]
    if len(distinct) < FEWEST_INPUTS:
        measures = {"recall": covered(known, by=made), **collapse(known, made), "collapsed": False}
    else:
        measures = {"recall": covered(known, by=distinct), **collapse(known, distinct)}
    return measures | {"distinct_inputs": len(distinct)}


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
    networks = [Features.dinov2(side, Path(weights) if weights else None), *([Features.inception(side)] if fid else [])]
    with_labels = all(cases[0].label for cases in sets)
    of_real = examine(sets[0], form, side, networks, partial(marks_of, with_label=with_labels))
    of_synthetic = examine(sets[1], form, side, networks, CopyFinder(sets[0], of_real.findings).copies)
    known, made = of_real.features[0], of_synthetic.features[0]
    copies = sorted(chain(*of_synthetic.findings), key=lambda copy: copy.part)
    values, floors = similarity_to_nearest(of_synthetic.small, of_real.small), similarity_to_nearest(of_real.small)
    results = {
        "version": VERSION,
        "real_images": len(known),
        "synthetic_images": len(made),
        "compared_at": networks[0].side,
        "frechet": beside_floor(frechet, known, made),
        "kid": beside_floor(kid, known, made),
        **({"fid": beside_floor(frechet, of_real.features[1], of_synthetic.features[1])} if fid else {}),
        "precision": covered(made, by=known),
        **_variety(known, made, sets[1]),
        **{name: {"value": values[name], "floor": floors[name]} for name in values},
        "copies": list(dict.fromkeys(copy.case.image.name for copy in copies)),
        "copied": [copy.described() for copy in copies],
    }
    results["sentence"] = verdict(results)
    samples = of_real.tiles, of_synthetic.tiles
    shown = [(copy.described(), *map(pages.tile, copy.pictures(form))) for copy in copies]
    report = pages.render("medaug_monai.scoring", "report.html.jinja", results=results, samples=samples, copies=shown)
    write_results(folder, results, report)
    return results
