"""`medaug prepare patches`."""

import json
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...execution.resources import available_cores
from ...execution.workers import run_all
from ...files.cases import Location, find_cases
from ...files.fresh import fresh_scan
from ...files.output import OutputFolder, flat_stems
from ...learning.pictures import Original
from ...transforms.augment import Augmentd

Box = tuple[int, int, int, int]


def _corners(is_skin: np.ndarray, size: int, box: Box) -> list[tuple[int, int]]:
    """Of tiles that do not overlap, centred in the box."""
    spans = (box[0], box[2]), (box[1], box[3])
    starts = [range(low + (high - low) % size // 2, high - size + 1, size) for low, high in spans]
    return [(x, y) for x, y in product(*starts) if is_skin[x : x + size, y : y + size].all()]


def cut_patches(
    images: Location,
    out: Location,
    size: int = 256,
    labels: Location | None = None,
    box: Box | None = None,
    saturations: Sequence[float] = (1,),
) -> int:
    """Writes square patches of plain skin into `out`, and returns how many.

    Args:
        labels: The lesions' masks. A patch that touches one is left out.
        box: The left, top, right and bottom of the part to cut from, in pixels, such as a forehead.
        saturations: Each patch is written once for each of these factors on its saturation.
    """
    if size < 1 or not saturations or (box and (len(box) != 4 or min(box) < 0 or box[0] >= box[2] or box[1] >= box[3])):
        raise InputError("patches need a size from 1, a saturation, and a box as left, top, right, bottom")
    recipes = {factor: [{"hue_saturation": {"hue": 0, "saturation": factor, "prob": 1}}] for factor in saturations}
    saturate = {factor: Augmentd("image", recipe=recipe) for factor, recipe in recipes.items()}
    cases, out, written = find_cases(images, labels), Path(out).expanduser(), []
    job = {"size": size, "box": box, "avoids_labels": bool(cases[0].label)}
    stems, folder = flat_stems([case.image for case in cases]), OutputFolder(out, job)

    def work(index: int) -> Iterator[None]:
        case, original = cases[index], Original(cases[index])
        width, height = original.image.shape[1:]
        if box and (box[2] > width or box[3] > height):
            raise InputError(f"{case.image} is {width}x{height}, so the box {list(box)} reaches outside it")
        for x, y in _corners(original.codes(case.label) == 0, size, box or (0, 0, width, height)):
            for factor, transform in saturate.items():
                patch = transform({"image": original.image[:, x : x + size, y : y + size]})["image"]
                details = case.provenance | {"record": json.dumps({"corner": [x, y], "saturation": factor})}
                folder.add(f"{stems[index]}_x{x}_y{y}_s{factor:g}", {"image": fresh_scan(patch)}, details)
                written.append(index)
        yield

    run_all(work, range(len(cases)), len(cases), folder, available_cores())
    if not written:
        raise InputError(f"no image has room for a patch of {size} px of plain skin; lower --size")
    return len(written)
