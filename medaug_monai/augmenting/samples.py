"""Augments a case as it was read from its files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from monai.data import MetaTensor

from ..errors import InputError
from ..files.backgrounds import are_drawn_on_white, with_zero_background
from ..files.cases import Case
from ..files.reading import read_channels, read_mask
from ..files.scan import Scan
from ..plan.grid import moved_origin
from ..transforms.augment import Augmentd
from ..transforms.records import Record
from ..transforms.running import follow_geometry
from ..transforms.seeding import generator_for_name


def _image_roles(channel_files: int) -> list[str]:
    return ["image", *(f"image{number}" for number in range(1, channel_files))]


def transform_for(recipe: Any, cases: Sequence[Case] = ()) -> Augmentd:
    """Each channel file is an image of its own, with its own dtype and value range, as CT and PET need."""
    roles = _image_roles(max((len(case.image.channels) for case in cases), default=1))
    return Augmentd([*roles, "label"], recipe=recipe, allow_missing_keys=True, record_key="record")


def has_labels_on_white(cases: Sequence[Case], transform: Augmentd) -> bool:
    """A recipe with a `label_fill` has said itself what the background is."""
    if any(step.label_fill is not None for step in transform.leaves):
        return False
    return are_drawn_on_white([case.label for case in cases if case.label])


@dataclass(frozen=True)
class Sample:
    case: Case
    scans: dict[str, Scan]  # "image", and "image1", "label" and "fov" where the case has them
    record: str = ""

    @classmethod
    def read(cls, case: Case, on_white: bool = False) -> Sample:
        images, masks = read_channels(case.image), {"label": case.label, "fov": case.fov}
        scans = {
            role: with_zero_background(read_mask(source, images[0], case.image), on_white and role == "label")
            for role, source in masks.items()
            if source
        }
        return cls(case, dict(zip(_image_roles(len(images)), images, strict=True)) | scans)

    def augmented(self, transform: Augmentd, seed: int, copy: int) -> Sample:
        """The draw depends on the seed, the case's name and the copy's number, and on nothing else."""
        image = self.scans["image"]
        data = {role: self.scans[role].array for role in transform.keys if role in self.scans}
        if image.affine is not None:
            data["image"] = MetaTensor(image.array, affine=image.affine)  # type: ignore[arg-type,assignment]
        try:
            result = transform.apply(data, generator_for_name(seed, copy, self.case.image.name))
        except InputError as error:
            raise InputError(f"{self.case.image}: {error}") from error
        record = Record.parse(result["record"])
        if any(step.replaces_labels for step, _ in record.steps):
            if "fov" in self.scans:
                raise InputError(f"{self.case.image}: its fov mask would not match the new anatomy; leave fov out")
            if image.alpha is not None and np.ptp(image.alpha):
                raise InputError(f"{self.case.image}: its transparency would not match the new anatomy; flatten it")
        origin, scans = record.route().origin, {}
        for role, scan in self.scans.items():
            array = np.asarray(result[role]) if role in data else follow_geometry(scan.array, record, is_label=True)
            alpha = None if scan.alpha is None else follow_geometry(scan.alpha, record, is_label=False)
            affine = None if scan.affine is None else moved_origin(scan.affine, origin)
            scans[role] = replace(scan, array=array, alpha=alpha, affine=affine)
        return Sample(self.case, scans, result["record"])
