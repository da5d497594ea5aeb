"""Which synthetic images, or intricate label maps, copy real ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from ..files.cases import Case
from ..learning.fingerprints import identifies
from ..learning.form import Form
from ..learning.gallery import Gallery
from ..learning.pictures import Original
from ..learning.sketches import Bands

Part = Literal["image", "label"]
Marks = dict[Part, tuple[bytes, bytes]]  # a sketch and an outline


def _picture(original: Original, part: Part) -> np.ndarray:
    return original.image if part == "image" else original.codes(original.case.label)[None]


@dataclass(frozen=True)
class Copy:
    case: Case
    source: Case
    part: Part
    likeness: float

    def described(self) -> dict[str, Any]:
        names = {"synthetic": self.case.image.name, "real": self.source.image.name}
        return names | {"part": self.part, "likeness": round(self.likeness, 3)}

    def pictures(self, form: Form) -> list[np.ndarray]:
        """The copy and its source, from 0 to 1."""
        originals = map(Original, (self.case, self.source))
        return [one.unit(form) if self.part == "image" else (_picture(one, "label") > 0) * 1.0 for one in originals]


def marks_of(original: Original, with_label: bool) -> Marks:
    """What a real case is known by. A plain label map, such as a disc, is anyone's."""
    marks: Marks = {"image": Bands(original.image).marks()}
    if with_label and identifies((label := _picture(original, "label"))[0]):
        marks["label"] = Bands(label).marks()
    return marks


class CopyFinder:
    def __init__(self, real: Sequence[Case], marks: Sequence[Marks]) -> None:
        self._galleries: dict[Part, tuple[Sequence[Case], Gallery]] = {}
        for part in get_args(Part):
            if known := [(case, *own[part]) for case, own in zip(real, marks, strict=True) if part in own]:
                cases, sketches, outlines = zip(*known, strict=True)
                self._galleries[part] = cases, Gallery(sketches, outlines)

    def copies(self, original: Original) -> list[Copy]:
        return [
            Copy(original.case, sources[match.number], part, match.likeness)
            for part, (sources, gallery) in self._galleries.items()
            if (match := gallery.copied(_picture(original, part)))
        ]
