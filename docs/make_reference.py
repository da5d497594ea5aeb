"""Writes transforms.md and its pictures from the registry: python docs/make_reference.py [NAME ...]

Names limit the pictures that are drawn again. MEDAUG_DATA names the real scans, and MEDAUG_WEIGHTS the detectors'.
"""

import dataclasses
import inspect
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage
from skimage import data, filters

from medaug_monai import Augmentd, Generative, Step, SyntheticPairs
from medaug_monai.augmenting.drawing import Window, draw_planes
from medaug_monai.files.scan import Scan
from medaug_monai.jobs.demonstrating import retina
from medaug_monai.registry import installed

DOCS = Path(__file__).parent
SIDE = 192
SHOWN_WITH = {  # where a class's example shows too little
    "patch": {"size": 96},
    "monai_label_crop": {"size": 96},
    "restore_background": {"source": None},
}
SHOWN_AFTER = {"restore_background": "cyclegan"}
NOT_SHOWN = {"hed", "dexined"}  # their weights are large downloads
GROUPS = {
    "classic": "Geometry and intensity",
    "mri": "MRI",
    "tomography": "CT and PET",
    "ultrasound": "Ultrasound",
    "pictures": "Pictures",
    "general": "General",
    "edges": "Edges and repairs",
    "generators": "Generators",
    "like_monai": "The steps of `accelerate`",
}
INTRODUCTION = """# Transforms

<!-- Written by docs/make_reference.py. -->

Each picture shows the original, then up to three draws with the arguments below it; labels that move are outlined. A
range is `[low, high]`, drawn uniformly. A lone number is exact, except where the default spans zero: there it means ±
that. The [presets](#presets) are at the end.
"""
MIXING = """## Mixing two samples

`mixup`, `cutmix` and `histogram_matching` read a second sample from keys with a prefix: `partner_image` beside `image`.
`PartnerDataset` adds a random other item of a dataset under those keys, calls the transform, and drops them again. Both
items come through the dataset's own transforms first, so crop and normalise there.

```python
import numpy as np
from medaug_monai import Augmentd, RandCutMixd
from medaug_plugins.artefacts.partners import PartnerDataset
from monai.data import Dataset

keys = ["image", "label"]
cases = [{"image": np.random.rand(1, 40, 40, 40), "label": np.full((1, 40, 40, 40), n)} for n in (1, 2)]
patches = Dataset(cases, Augmentd(keys, recipe=[{"patch": {"size": 24}}, "bias_field"]))
mixed = PartnerDataset(patches, RandCutMixd(keys, share=0.25, prob=1))
assert np.unique(mixed[0]["label"]).tolist() == [1, 2]
```

Labels outside `keys` cannot follow, so `mixup` and `cutmix` refuse any other key that holds a picture, or whose name
contains `label`, `mask` or `seg`, or that holds another number than the partner's. Make a class one-hot and list it in
`class_keys`; list what is no label in `unmixed_keys`.

A record replays on a sample that holds the same partner. The commands give no partner, so there only
`histogram_matching` with `quantiles` works.

## What happens to labels

| Transform | Label maps | Inverse |
|---|---|---|
| Geometry | Move with the image, and keep their values | Undoes it |
| `cutmix`, `patch_shuffle` | Are cut with the image, and keep their values | Refused |
| `mixup` | Are blended if one-hot, and otherwise refused unless you choose `label_maps` | Refused |
| `dropout` | Stay, or with `labels_in_boxes="fill"` become `label_fill` in the boxes | Changes nothing |
| `motion`, `ghosting`, `motion_blur` | Stay, and the strongest copy of the anatomy stays with them | Changes nothing |
| Other artefacts and intensity steps | Stay | Changes nothing |

Of the MRI, CT and PET, ultrasound, picture and general transforms, only `window` and `inversion` run in torch on
another device. The others take such a tensor to the host and back. None of this has run on a GPU.
"""
CREDITS = """## The pictures' sources

| Picture | Source |
|---|---|
| Retina, head phantom, stained slide | scikit-image's sample data. The slide has haematoxylin and DAB |
| Carotid, cropped | Agata Momot, "Common Carotid Artery Ultrasound Images", doi:10.17632/d4xt63mgjm.1, CC BY 4.0 |
| Skin lesion | The ISIC Archive's UDA-1 collection, CC0. Its mask is scripted |
"""


def own(catalogue):
    return [provided for provided in catalogue if provided.distribution == "medaug-monai"]


def group_of(cls):
    return "generators" if issubclass(cls, Generative) else cls.__module__.split(".")[-2]


def argument_table(cls):
    """With the arguments that its bases in the same plugin describe."""
    owners = [base for base in cls.__mro__ if base is cls or base.__module__.startswith("medaug_plugins.")]
    defaults, rows = {field.name: field.default for field in dataclasses.fields(cls)}, {}
    for owner in owners:
        for name, meaning in re.findall(r"^    (\w+): (.*(?:\n        .*)*)", inspect.getdoc(owner), re.MULTILINE):
            default = "required" if defaults[name] is dataclasses.MISSING else f"`{defaults[name]!r}`"
            rows.setdefault(name, f"| `{name}` | {default} | {' '.join(meaning.split())} |")
    return "\n".join(["| Argument | Default | Meaning |", "|---|---|---|", *rows.values()]) if rows else ""


def prose(cls):
    return inspect.getdoc(cls).partition("\nArgs:")[0].strip()


def shown_arguments(provided):
    arguments = provided.load().example | SHOWN_WITH.get(provided.name, {})
    given = {name: value for name, value in arguments.items() if value is not None}
    return json.loads(json.dumps(given))  # YAML would write a repeated tuple as an alias


def section(provided):
    cls, name = provided.load(), provided.name
    parts = [f"## {name}: {cls.__name__}", prose(cls), argument_table(cls)]
    if name not in NOT_SHOWN:
        entry = yaml.safe_dump({name: shown_arguments(provided)}, default_flow_style=True, width=200).strip()
        after = f", after `{SHOWN_AFTER[name]}`" if name in SHOWN_AFTER else ""
        parts += [f"![{name}](images/{name}.jpg)", f"`{entry}`{after}"]
    return "\n\n".join(part for part in parts if part) + "\n"


def step_names(steps):
    """The steps of `one_of` are joined by "or"."""
    names = (" or ".join(step_names(step[name])) if name == "one_of" else name for step in steps for name in step)
    return list(dict.fromkeys(names))


def page():
    groups = {group: [] for group in GROUPS}
    for provided in own(installed().transforms):
        groups[group_of(provided.load())].append(provided)
    parts = [INTRODUCTION, "| Group | Transforms |", "|---|---|"]
    for group, members in groups.items():
        links = (f"[{one.name}](#{one.name}-{one.class_name.lower()})" for one in members)
        if members:
            parts.append(f"| {GROUPS[group]} | {', '.join(links)} |")
    parts += ["", "## Arguments of every transform\n", argument_table(Step), ""]
    parts += ["## Augmentd\n", prose(Augmentd), "", argument_table(Augmentd), "", MIXING]
    parts += ["## Arguments of every generator\n", argument_table(Generative), ""]
    parts += [section(provided) for members in groups.values() for provided in members]
    parts += ["## Presets\n", "| Name | For | Steps |", "|---|---|---|"]
    for provided in own(installed().presets):
        recipe = yaml.safe_load(Path(provided.target).read_bytes())
        parts.append(f"| `{provided.name}` | {recipe['description']} | {', '.join(step_names(recipe['steps']))} |")
    return "\n".join([*parts, "", CREDITS])


def as_sample(pixels, label):
    """From rows and columns, to channel-first with axis 0 horizontal."""
    return {"image": np.atleast_3d(pixels).T, "label": label.T[None].astype(np.uint8)}


def square(picture, box=None, resample=Image.Resampling.LANCZOS):
    return np.asarray(picture.resize((SIDE, SIDE), resample, box))


def real(path):
    return Image.open(Path(os.environ["MEDAUG_DATA"], path))


def fundus():
    return as_sample(*retina(SIDE))


def synthetic_fundus():
    return {key: pair.numpy().astype(np.uint8) for key, pair in SyntheticPairs("retina_two_stage", 1)[0].items()}


def phantom():
    classes = np.unique(data.shepp_logan_phantom(), return_inverse=True)[1].astype(np.uint8)
    pixels = square(Image.fromarray(np.uint8([0, 60, 110, 150, 190, 230])[classes]), resample=Image.Resampling.BOX)
    return as_sample(pixels, square(Image.fromarray(classes), resample=Image.Resampling.NEAREST))


def slide():
    return as_sample(square(Image.fromarray(data.immunohistochemistry()), (0, 0, 300, 300)), np.zeros((SIDE, SIDE)))


def carotid(box=(170, 0, 690, 520)):
    image, mask = (
        real(f"ultrasound/cca_momot/{part}/202201121805150026VAS_slice_541.png") for part in ("images", "masks")
    )
    return as_sample(square(image, box), square(mask.convert("L"), box, Image.Resampling.NEAREST))


def lesion(number=3):
    picture = real(f"skin/isic_uda1_cc0/images/ISIC_{number:07}.jpg")
    margin = (picture.width - picture.height) // 2
    pixels = square(picture, (margin + 4, 4, margin + picture.height - 4, picture.height - 4))
    blue = filters.gaussian(pixels[..., 2], 3)
    return as_sample(pixels, ndimage.binary_fill_holes(blue < filters.threshold_otsu(blue)))


SUBJECTS = {  # by name, or else by group
    **dict.fromkeys(["mri", "tomography", "image_from_labels", "inversion"], phantom),
    **dict.fromkeys(["edges", "edge_to_image", "cyclegan", "histogram_matching"], lesion),
    **dict.fromkeys(["stain", "median_blur", "local_gamma", "local_contrast"], slide),
    "ultrasound": carotid,
    "dcgan": lambda: carotid(None),
    "generators": synthetic_fundus,
}
PARTNERS = {"mixup": lesion, "cutmix": lesion, "histogram_matching": lambda: lesion(0)}


def draw_picture(provided):
    cls, name = provided.load(), provided.name
    sample = SUBJECTS.get(name, SUBJECTS.get(group_of(cls), fundus))()
    keys, arguments = list(sample), shown_arguments(provided) | {"prob": 1}
    if name in SHOWN_AFTER:
        transform = Augmentd(keys, recipe=[{SHOWN_AFTER[name]: {"prob": 1}}, {name: arguments}])
    else:
        transform = cls(keys, **arguments)
    transform.set_random_state(0)
    if name in PARTNERS:
        sample |= {f"partner_{key}": array for key, array in PARTNERS[name]().items()}
    draws = {shown["image"].tobytes(): shown for shown in [sample, *(transform(sample) for _ in range(3))]}
    tiles = []
    for shown in draws.values():
        outlined = Scan(shown["label"], None, None) if transform.is_geometric else None
        tiles += draw_planes(Scan(shown["image"], None, None), outlined, Window(0, 255), SIDE)
    Image.fromarray(np.hstack(tiles)).save(DOCS / "images" / f"{name}.jpg", quality=80)


if __name__ == "__main__":
    (DOCS / "transforms.md").write_text(page(), encoding="utf-8")
    for chosen in own(installed().transforms):
        if chosen.name in (sys.argv[1:] or {chosen.name} - NOT_SHOWN):
            draw_picture(chosen)
