"""`medaug segment`."""

import io
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..execution.resources import available_cores, scans_at_once
from ..execution.workers import run_all
from ..files.cases import Case, Location, find_cases, is_datalist, listed_cases
from ..files.datalists import SECTIONS
from ..files.fresh import fresh_scan
from ..files.output import flat_stems
from ..files.suffixes import split_suffix
from ..files.writing import write_new
from ..generative.bundle import Bundle
from ..learning.labels import to_values
from ..learning.pictures import Original

_log = logging.getLogger(__name__)
_MOST_ENLARGED, _MOST_STRETCHED = 3, 2


def _warn_of_a_crop(original: Original, bundle: Bundle) -> None:
    """Every image is scaled as a whole picture, so a part of one would be seen at the wrong size."""
    (width, height), side = original.image.shape[1:], bundle.family.segmenter_size
    stretch = width / height / bundle.form.aspect
    if side > _MOST_ENLARGED * min(width, height) or max(stretch, 1 / stretch) > _MOST_STRETCHED:
        _log.warning(
            f"{original.case.image} is {width}x{height}, unlike the whole pictures that the bundle learnt from; "
            f"it is scaled to a shorter side of {side}, so if it is a crop its result will be poor"
        )


def segment(bundle: Location, images: Location, out: Location, probabilities: bool = False) -> int:
    """Writes a label map for each image, at its own size, and returns how many. Of a datalist it takes every section.

    `probabilities` adds `<stem>.npy`, shaped (classes, rows, columns), background first.
    """
    source, out = Bundle.named(bundle), Path(out).expanduser()
    listed = [case for name in SECTIONS for case in listed_cases(images, name, False)] if is_datalist(images) else []
    sources = list(dict.fromkeys(case.image for case in listed or find_cases(images)))
    plain = [replace(one, name=one.name.rpartition("/")[2]) for one in sources]
    needs_folders = len({split_suffix(one.name)[0].casefold() for one in plain}) < len(plain)
    stems, segmenter = flat_stems(sources if needs_folders else plain), source.segmenter()

    def work(index: int) -> Iterator[None]:
        original = Original(Case(sources[index]))
        _warn_of_a_crop(original, source)
        chances = segmenter(original.unit(source.form))
        label = to_values(chances.argmax(0), source.form.classes)
        scan = fresh_scan(label.reshape(len(label), *original.scan.array.shape[1:]), original.scan.affine)
        write_new(out / f"{stems[index]}{scan.encoder.suffix}", scan.encoder.encode(scan))
        if probabilities:
            stream = io.BytesIO()
            np.save(stream, np.ascontiguousarray(chances if scan.affine is not None else chances.swapaxes(1, 2)))
            write_new(out / f"{stems[index]}.npy", stream.getvalue())
        yield

    run_all(work, range(len(sources)), len(sources), out, available_cores(), scans_at_once(list(map(Case, sources))))
    return len(sources)
