"""Each artefact and general transform, with the nearest that each peer has, at like sizes and counts.

A table gives a library's transforms by our recipe names. They are called as in `peers.py`, unless they need more input.
"""

import itertools

import albumentations as albu
import cv2
import numpy as np
import torch
import torchio
from batchgeneratorsv2.transforms.intensity.inversion import InvertImageTransform
from batchgeneratorsv2.transforms.local.brightness_gradient import BrightnessGradientAdditiveTransform
from batchgeneratorsv2.transforms.local.local_contrast import LocalContrastTransform
from batchgeneratorsv2.transforms.local.local_gamma import LocalGammaTransform
from batchgeneratorsv2.transforms.noise.blank_rectangle import BlankRectangleTransform
from batchgeneratorsv2.transforms.noise.median_filter import MedianFilterTransform
from batchgeneratorsv2.transforms.spatial.low_resolution import SimulateLowResolutionTransform
from monai import transforms as monai
from monai.data import MetaTensor
from peers import KEYS, builders_for, image_for

from medaug_monai import Augmentd
from medaug_plugins.artefacts import medaug_transforms

HOLES, HOLE, ZOOM, TILES = 4, 0.125, (0.5, 0.8), 4
OURS = {
    "motion": {"count": 2},
    "low_resolution": {"voxel_size": (1 / ZOOM[1], 1 / ZOOM[0])},
    "window": {"value_range": (0.2, 0.8), "clip": True},
    "median_blur, radius 2": {"radius": 2},
    "motion_blur": {"length": (3, 7)},
    "dropout": {"count": HOLES, "size": HOLE, "fill": 0},
    "patch_shuffle": {"tiles": TILES, "share": 1},
    "mixup": {"label_maps": "keep"},
    "inversion, at prob 0": {"prob": 0},  # what any call costs
}
CHAINS = {
    "MRI chain": ["bias_field", "motion", "ghosting", "spike", "thick_slices"],
    "picture chain": ["uneven_light", "clahe", "tone_curve", "motion_blur", "jpeg", "dropout"],
}


def partner(array):
    return np.ascontiguousarray(array[..., ::-1])


def ours(image, label):
    arrays = {"image": image, "label": label, "partner_image": partner(image), "partner_label": partner(label)}
    sample = {key: MetaTensor(array) for key, array in arrays.items()}
    names = [name for name in medaug_transforms() if name != "stain" or len(image) == 3]
    if image.ndim == 3:
        names.insert(names.index("median_blur") + 1, "median_blur, radius 2")

    def call(chosen):
        transform = Augmentd(KEYS, recipe=[{name.split(",")[0]: {"prob": 1} | OURS.get(name, {})} for name in chosen])
        return lambda: transform(sample)

    works = {name: [name] for name in [*names, "inversion, at prob 0"]} | CHAINS
    return {work: call(chosen) for work, chosen in works.items()}


def monai_table(image, label):
    holes = monai.RandCoarseDropoutd("image", HOLES, int(HOLE * image.shape[1]), fill_value=0, prob=1)
    steps = {
        "bias_field": monai.RandBiasFieldd("image", prob=1),
        "spike": monai.RandKSpaceSpikeNoised("image", prob=1),
        "gibbs": monai.RandGibbsNoised("image", prob=1),
        "low_resolution": monai.RandSimulateLowResolutiond(
            "image", prob=1, zoom_range=ZOOM, upsample_mode="trilinear" if image.ndim == 4 else "bilinear"
        ),
        "window": monai.ScaleIntensityRanged("image", 0.25, 0.75, 0.2, 0.8, clip=True),
        "tone_curve": monai.RandHistogramShiftd("image", 4, prob=1),
        "median_blur": monai.MedianSmoothd("image", 1),
        "local_gamma": monai.RandSmoothFieldAdjustContrastd(
            "image",
            image.shape[1:],
            [4] * (image.ndim - 1),
            prob=1,
            mode="trilinear" if image.ndim == 4 else "bilinear",
        ),
        "dropout": monai.Compose([monai.Lambdad("image", torch.clone), holes]),  # it writes to its input
    }
    batch = {key: torch.from_numpy(np.stack([a, partner(a)])) for key, a in zip(KEYS, (image, label), strict=True)}
    # These mix a batch of two, so a call gives two samples. As in ours, only CutMix changes the label map.
    mixup, cutmix = monai.MixUpd("image", 2, 0.4), monai.CutMixd("image", 2, label_keys="label")
    return steps, {"mixup": every_other(lambda: mixup(batch)), "cutmix": every_other(lambda: cutmix(batch))}


def every_other(call):
    """Halves the mean cost of a call that makes two samples."""
    turns = itertools.cycle([True, False])
    return lambda: next(turns) and call()


def torchio_table(image, label):
    axes = tuple(range(image.ndim - 1))
    steps = {
        "bias_field": torchio.RandomBiasField(),
        "motion": torchio.RandomMotion(num_transforms=2),
        "ghosting": torchio.RandomGhosting(axes=axes),
        "spike": torchio.RandomSpike(),
        "thick_slices": torchio.RandomAnisotropy(axes, (1.5, 4)),
        "histogram_matching": torchio.HistogramStandardization({"image": np.linspace(0, 100, 13)}),
        "image_from_labels": torchio.RandomLabelsToImage("label", discretize=True),
    }
    if image.ndim == 4:  # it moves no label, and half as many swaps move as many voxels
        steps["patch_shuffle"] = torchio.RandomSwap(tuple(side // TILES for side in image.shape[1:]), TILES**3 // 2)
    if len(image) > 1:  # it would paint one channel
        del steps["image_from_labels"]
    return steps, {}


def batchgenerators_table(image, label):
    spot = {"scale": (0.1 * image.shape[1], 0.3 * image.shape[1]), "loc": (0, 1)}
    steps = {
        "low_resolution": SimulateLowResolutionTransform(ZOOM, True, True, None),
        "uneven_light": BrightnessGradientAdditiveTransform(**spot, max_strength=0.2),
        "median_blur": MedianFilterTransform(3),
        "inversion": InvertImageTransform(1),
        "local_gamma": LocalGammaTransform(**spot, gamma=(0.5, 1.8)),
        "local_contrast": LocalContrastTransform(**spot),
        "dropout": BlankRectangleTransform(int(HOLE * image.shape[1]), 0, HOLES),
    }
    return steps, {}


def albumentations_table(image, label):
    pair = {"downscale": cv2.INTER_AREA, "upscale": cv2.INTER_LINEAR}
    steps = {
        "gibbs": albu.RingingOvershoot(p=1),
        "low_resolution": albu.Downscale(ZOOM, pair, p=1),
        "clahe": albu.CLAHE((1, 3), p=1),
        "tone_curve": albu.RandomToneCurve(p=1),
        "uneven_light": albu.Illumination(p=1),
        "median_blur": albu.MedianBlur((3, 3), p=1),
        "median_blur, radius 2": albu.MedianBlur((5, 5), p=1),
        "motion_blur": albu.MotionBlur((3, 7), allow_shifted=False, p=1),
        "jpeg": albu.ImageCompression(quality_range=(50, 95), p=1),
        "stain": albu.HEStain(augment_background=True, p=1),
        "inversion": albu.InvertImg(p=1),
        "dropout": albu.CoarseDropout((HOLES, HOLES), (HOLE, HOLE), (HOLE, HOLE), p=1),
        "patch_shuffle": albu.RandomGridShuffle((TILES, TILES), p=1),
    }
    image, other = (np.ascontiguousarray(np.moveaxis(array, 0, -1).squeeze()) for array in (image, partner(image)))
    matching = albu.Compose([albu.HistogramMatching(p=1)])
    return steps, {"histogram_matching": lambda: matching(image=image, mask=label[0], hm_metadata=[other])}


TABLES = {
    "MONAI": monai_table,
    "TorchIO": torchio_table,
    "batchgeneratorsv2": batchgenerators_table,
    "Albumentations": albumentations_table,
}


def artefact_calls(image, label):
    """{work: {library: call}}, for every transform of ours, and every library that has its like for this input."""
    calls = {name: {"medaug": call} for name, call in ours(image, label).items()}
    for library, build in builders_for(image).items():
        if library in TABLES:
            given = image_for(library, image)
            (steps, ready), (_, call) = TABLES[library](given, label), build(given, label)
            for work, names in ({name: [name] for name in steps} | CHAINS).items():
                if steps.keys() >= set(names):
                    ready[work] = call([steps[name] for name in names])
            for work in ready.keys() & calls.keys():
                calls[work][library] = ready[work]
    return {work: runs for work, runs in calls.items() if work not in CHAINS or len(runs) > 1}
