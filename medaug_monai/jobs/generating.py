"""`medaug generate`."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ..errors import InputError
from ..execution.resources import available_cores
from ..execution.workers import run_all
from ..files.cases import Case, Location, find_cases
from ..files.fresh import fresh_scan
from ..files.output import OutputFolder, flat_stems
from ..files.reading import read, read_mask
from ..files.scan import Scan
from ..generative.bundle import Bundle
from ..generative.family import Ability
from ..generative.making import Maker
from ..learning.labels import to_indices
from ..learning.pictures import Original, mask_codes, naming
from ..learning.runtime import Runtime
from ..transforms.seeding import generator_for_name

_MOST_SAMPLES = 1_000_000


def _conditions(bundle: Bundle, inputs: Location | None, labels: Location | None) -> tuple[Ability, list[Case]]:
    """What to do, and for which cases. A case whose label is its own image has no real image."""
    synthesiser = bundle.synthesiser
    if inputs is None and synthesiser.abilities() == ["translate"]:
        raise InputError(f"{bundle.folder.name} translates images that you have; name them with --inputs")
    if inputs is not None:
        cases = find_cases(inputs, labels)
        translates = synthesiser.can("translate") or not synthesiser.can("render")
        if cases[0].label is None and (synthesiser.reads_labels or not translates):
            raise InputError("--inputs needs --labels: this bundle draws each image from its label")
        return "translate" if translates else "render", cases
    if labels is None:
        return "sample", []
    found = find_cases(labels)
    return "render", [case if case.label else Case(case.image, case.image) for case in found]


def _rendered(maker: Maker, case: Case, rng: Generator) -> dict[str, Scan]:
    if case.label != case.image:
        original = Original(case)
        indices, unit, affine = original.indices(maker.form), original.unit(maker.form), original.scan.affine
    else:
        mask = read(case.image, is_label=True)
        codes, unit, affine = mask_codes(mask, case.image), None, mask.affine
        with naming(case.image):
            indices = to_indices(codes, maker.form.classes)
    return _fresh(maker.form.stored(maker.image_for(rng, indices, unit), indices), affine)


def _translated(maker: Maker, case: Case, rng: Generator) -> dict[str, Scan]:
    """The case's masks go along as they are."""
    original = Original(case)
    indices = original.indices(maker.form) if maker.synthesiser.reads_labels else None
    image = maker.form.from_unit(maker.translated(rng, original.unit(maker.form), indices))
    scans = _fresh({"image": image.reshape(len(image), *original.scan.array.shape[1:])}, original.scan.affine)
    masks = {"label": case.label, "fov": case.fov}
    return scans | {role: read_mask(source, original.scan, case.image) for role, source in masks.items() if source}


def _fresh(arrays: dict[str, np.ndarray], affine: np.ndarray | None = None) -> dict[str, Scan]:
    return {role: fresh_scan(array, affine) for role, array in arrays.items()}


def generate(
    bundle: Location,
    out: Location,
    count: int,
    inputs: Location | None = None,
    labels: Location | None = None,
    seed: int = 0,
    allow_copies: bool = False,
) -> int:
    """Writes `count` synthetic samples into `out`. Run again with a larger count, it adds the rest.

    Args:
        inputs: For a bundle that translates, the images to take in turn. Else the images of `labels`, whose field of
            view is then kept.
        labels: The label maps to draw images for, in turn, or the labels of `inputs`.
        allow_copies: Whether to write new samples even if they copy a training image.
    """
    if not (isinstance(count, int) and 1 <= count <= _MOST_SAMPLES):
        raise InputError(f"count must be from 1 to {_MOST_SAMPLES:,}, not {count!r}")
    source, out = Bundle.named(bundle), Path(out).expanduser()
    ability, cases = _conditions(source, inputs, labels)
    maker = Maker.of(source, ability, Runtime.alone().device, allow_copies)
    stems, leave = flat_stems([case.image for case in cases]), {"allow_copies": True} if allow_copies else {}
    folder = OutputFolder(out, {"weights": source.digest, "seed": seed} | leave)

    def made(number: int, case: Case | None) -> dict[str, Scan]:
        if case is None:
            return _fresh(source.form.stored(*maker.pair(generator_for_name(seed, number))))
        make = _translated if ability == "translate" else _rendered
        return make(maker, case, generator_for_name(seed, number // len(cases), case.image.name))

    def work(number: int) -> Iterator[None]:
        case, stem, details = None, f"synth{number:05}", {"source": source.folder.name}
        if cases:
            copy, index = divmod(number, len(cases))
            case, stem, details = cases[index], f"{stems[index]}_synth{copy:03}", cases[index].provenance
        sources = case.sources if case else []
        if not folder.holds(stem, sources):
            record = {"family": source.family_name, "weights": source.digest, "seed": seed, "number": number} | leave
            folder.add(stem, made(number, case), details | {"record": json.dumps(record)}, sources)
        yield

    # One thread for each sample, so that its rounding does not depend on how many there are.
    run_all(work, range(count), count, folder, available_cores(), cores_each=1)
    return count
