"""`medaug generate`."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.cases import Case, Location, find_cases, is_datalist
from ..files.fresh import fresh_scan
from ..files.output import OutputFolder, flat_stems
from ..files.reading import read
from ..generative.bundle import Bundle
from ..generative.making import Maker
from ..learning.labels import to_indices, to_values
from ..learning.pictures import Original, mask_codes, naming
from ..learning.runtime import Runtime
from ..transforms.seeding import generator_for_name
from .workers import available_cores, run_all

_MOST_SAMPLES = 1_000_000


def _conditions(inputs: Location | None, labels: Location | None) -> list[Case]:
    """Cases to draw for. One whose label is its own image has no real image."""
    if inputs is not None:
        cases = find_cases(inputs, labels)
        if cases[0].label is None:
            raise InputError("--inputs needs --labels: this bundle draws an image for each label")
        return cases
    if labels is None:
        return []
    found = find_cases(labels)
    return [case if is_datalist(labels) and case.label else Case(case.image, case.image) for case in found]


def generate(
    bundle: Location,
    out: Location,
    count: int,
    inputs: Location | None = None,
    labels: Location | None = None,
    seed: int = 0,
) -> int:
    """Writes `count` synthetic pairs into `out`. Run again with a larger count, it adds the rest.

    With `labels` it draws images for those label maps, in turn. Their images, as `inputs`, give the field of view.
    """
    if not (isinstance(count, int) and 1 <= count <= _MOST_SAMPLES):
        raise InputError(f"count must be from 1 to {_MOST_SAMPLES:,}, not {count!r}")
    source, out, cases = Bundle.named(bundle), Path(out).expanduser(), _conditions(inputs, labels)
    form, maker = source.form, Maker(source, "render" if cases else "sample", Runtime.alone().device)
    stems = flat_stems([case.image for case in cases])
    folder = OutputFolder(out, {"weights": source.digest, "seed": seed})

    def for_label(case: Case, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        if case.label != case.image:
            original = Original(case)
            indices = original.indices(form)
            return maker.image_for(rng, indices, original.unit(form)), indices, original.scan.affine
        mask = read(case.image, is_label=True)
        codes = mask_codes(mask, case.image)
        with naming(case.image):
            indices = to_indices(codes, form.classes)
        return maker.image_for(rng, indices), indices, mask.affine

    def work(number: int) -> Iterator[None]:
        details, affine = {"source": source.folder.name}, None
        if cases:
            copy, index = divmod(number, len(cases))
            case, stem = cases[index], f"{stems[index]}_synth{copy:03}"
            unit, indices, affine = for_label(case, generator_for_name(seed, copy, case.image.name))
            details = {"source": case.image.name} | ({} if case.group is None else {"group": case.group})
        else:
            stem, (unit, indices) = f"synth{number:05}", maker.pair(generator_for_name(seed, number))
        arrays = {"image": form.from_unit(unit), "label": to_values(indices, form.classes)}
        record = {"family": source.family_name, "weights": source.digest, "seed": seed, "number": number}
        scans = {role: fresh_scan(array, affine) for role, array in arrays.items()}
        folder.add(stem, scans, details | {"record": json.dumps(record)})
        yield

    try:
        # One thread for each sample, so that its rounding does not depend on how many there are.
        run_all(work, range(count), count, min(available_cores(), count), out)
    finally:
        folder.write_indexes()
    return count
