"""Each library's way to do the same work on an image and its label, at its fastest correct settings.

Correct means linear interpolation for the image, nearest for the label, and no change to the input.
A builder returns its steps by name, and a function that turns some of them into a call on its own kind of sample.
"""

import math
from functools import partial

import albumentations as albu
import cv2
import numpy as np
import torch
import torchio
from batchgeneratorsv2.transforms.intensity.brightness import BrightnessAdditiveTransform
from batchgeneratorsv2.transforms.intensity.contrast import ContrastTransform
from batchgeneratorsv2.transforms.intensity.gamma import GammaTransform
from batchgeneratorsv2.transforms.intensity.gaussian_noise import GaussianNoiseTransform
from batchgeneratorsv2.transforms.noise.gaussian_blur import GaussianBlurTransform
from batchgeneratorsv2.transforms.noise.rician import RicianNoiseTransform
from batchgeneratorsv2.transforms.spatial.mirroring import MirrorTransform
from batchgeneratorsv2.transforms.spatial.spatial import SpatialTransform
from batchgeneratorsv2.transforms.utils.compose import ComposeTransforms
from monai import transforms as monai
from monai.data import MetaTensor

from medaug_monai import Augmentd

KEYS = ["image", "label"]
DEGREES, FACTOR, STD, SIGMA, SHIFT, CONTRAST, GAMMA = 15, (0.9, 1.1), 0.05, (0.5, 1.5), 0.1, (0.8, 1.2), (0.7, 1.5)
RADIANS = math.radians(DEGREES)
PIPELINE = ["rotation and scaling", "mirror", "noise", "blur", "brightness", "contrast", "gamma"]


def medaug(image, label):
    steps = {
        "rotation and scaling": [{"rotation": {"degrees": DEGREES}}, {"scaling": {"factor": FACTOR}}],
        "mirror": [{"mirror": {}}],
        "elastic": [{"elastic": {"magnitude": 5}}],
        "noise": [{"noise": {"std": STD}}],
        "Poisson noise": [{"noise": {"kind": "poisson", "std": STD}}],
        "salt and pepper": [{"noise": {"kind": "salt_and_pepper", "amount": 0.02}}],
        "Rician noise": [{"noise": {"kind": "rician", "std": STD}}],
        "blur": [{"blur": {"sigma": SIGMA}}],
        "sharpen": [{"sharpen": {"radius": SIGMA}}],
        "brightness": [{"brightness": {"shift": SHIFT}}],
        "contrast": [{"contrast": {"factor": CONTRAST}}],
        "gamma": [{"gamma": {"gamma": GAMMA}}],
    }
    if len(image) == 3:
        steps["hue and saturation"] = [{"hue_saturation": {}}]
    sample = {"image": MetaTensor(image), "label": MetaTensor(label)}

    def call(chosen):
        recipe = [{name: {**given, "prob": 1}} for group in chosen for step in group for name, given in step.items()]
        return partial(Augmentd(KEYS, recipe=recipe), sample)

    return steps, call


def monai_transforms(image, label):
    axes = image.ndim - 1
    geometry = {"prob": 1, "mode": ("bilinear", "nearest"), "padding_mode": "zeros", "spatial_size": image.shape[1:]}
    sigmas = {f"sigma_{axis}": SIGMA for axis in "xyz"}
    turns = (RADIANS,) * (3 if axes == 3 else 1)
    steps = {
        "rotation and scaling": monai.RandAffined(
            KEYS, rotate_range=turns, scale_range=(0.1,) * axes, cache_grid=True, **geometry
        ),
        "mirror": monai.RandFlipd(KEYS, prob=1),
        "elastic": monai.Rand3DElasticd(KEYS, (5, 7), (50, 150), **geometry)
        if axes == 3
        else monai.Rand2DElasticd(KEYS, image.shape[1] // 4, (1, 5), **geometry),
        "noise": monai.RandGaussianNoised("image", prob=1, std=STD, sample_std=False),
        "Rician noise": monai.RandRicianNoised("image", prob=1, std=STD, sample_std=False),
        "blur": monai.RandGaussianSmoothd("image", prob=1, **sigmas),
        "sharpen": monai.RandGaussianSharpend("image", prob=1),
        "brightness": monai.RandShiftIntensityd("image", SHIFT, prob=1),
        "contrast": monai.RandScaleIntensityFixedMeand("image", 0.2, prob=1),
        "gamma": monai.RandAdjustContrastd("image", prob=1, gamma=GAMMA),
    }
    sample = {"image": MetaTensor(image), "label": MetaTensor(label)}

    def call(chosen):
        return partial(monai.Compose(chosen), sample)

    return steps, call


def torchio_transforms(image, label):
    """It has no brightness or contrast, so its pipeline is two steps short."""
    flat = image.ndim == 3
    degrees = (0, 0, DEGREES) if flat else DEGREES
    steps = {
        "rotation and scaling": torchio.RandomAffine(FACTOR, degrees, isotropic=True, default_pad_value=0),
        "mirror": torchio.RandomFlip(tuple(range(image.ndim - 1)), flip_probability=1),
        "elastic": torchio.RandomElasticDeformation(max_displacement=(5, 5, 0 if flat else 5)),
        "noise": torchio.RandomNoise(std=(STD, STD)),
        "blur": torchio.RandomBlur(SIGMA),
        "gamma": torchio.RandomGamma(tuple(np.log(GAMMA))),
    }
    image, label = (torch.from_numpy(array[..., None] if flat else array) for array in (image, label))
    subject = torchio.Subject(image=torchio.ScalarImage(tensor=image), label=torchio.LabelMap(tensor=label))

    def call(chosen):
        transform = torchio.Compose(chosen)
        return lambda: transform(subject)

    return steps, call


class _MirrorAll(MirrorTransform):
    def get_parameters(self, **data):
        return {"axes": list(self.allowed_axes)}  # it has no argument for the probability


def batchgenerators_transforms(image, label):
    place = {"patch_size": image.shape[1:], "patch_center_dist_from_border": 0, "random_crop": False}
    place["mode_seg"] = "nearest"
    steps = {
        "rotation and scaling": SpatialTransform(
            **place,
            p_rotation=1,
            rotation=(-RADIANS, RADIANS),
            p_scaling=1,
            scaling=FACTOR,
            p_synchronize_scaling_across_axes=1,
        ),
        "mirror": _MirrorAll(tuple(range(image.ndim - 1))),
        "elastic": SpatialTransform(**place, p_elastic_deform=1, elastic_deform_scale=0.1, elastic_deform_magnitude=5),
        "noise": GaussianNoiseTransform(STD, synchronize_channels=True),
        "Rician noise": RicianNoiseTransform((STD, STD)),
        "blur": GaussianBlurTransform(SIGMA, synchronize_channels=True, synchronize_axes=True, benchmark=True),
        "brightness": BrightnessAdditiveTransform(0, SHIFT),
        "contrast": ContrastTransform(CONTRAST, preserve_range=False, synchronize_channels=True),
        "gamma": GammaTransform(GAMMA, 0, synchronize_channels=True, p_per_channel=1, p_retain_stats=0),
    }
    image, label = torch.from_numpy(image), torch.from_numpy(label)

    def call(chosen):
        transform = ComposeTransforms(chosen)
        # Its intensity steps write in place, so a cached sample needs a copy unless a geometric step comes first.
        fresh = isinstance(chosen[0], SpatialTransform | MirrorTransform)
        return lambda: transform(image=image if fresh else image.clone(), segmentation=label)

    return steps, call


def albumentations_transforms(image, label):
    """2D only: on a volume it works slice by slice, which is not the same work."""
    cv2.setNumThreads(1)
    steps = {
        "rotation and scaling": albu.Affine(scale=FACTOR, rotate=(-DEGREES, DEGREES), keep_ratio=True, p=1),
        "mirror": albu.Sequential([albu.HorizontalFlip(p=1), albu.VerticalFlip(p=1)], p=1),
        "elastic": albu.ElasticTransform(alpha=50, sigma=20, approximate=True, p=1),
        "noise": albu.GaussNoise((STD, STD), p=1),
        "Poisson noise": albu.ShotNoise((STD**2, STD**2), p=1),
        "salt and pepper": albu.SaltAndPepper((0.02, 0.02), p=1),
        "blur": albu.GaussianBlur(sigma_limit=SIGMA, p=1),
        "sharpen": albu.Sharpen(method="gaussian", p=1),
        "brightness": albu.RandomBrightnessContrast(SHIFT, 0, p=1),
        "contrast": albu.RandomBrightnessContrast(0, 0.2, p=1),
        "gamma": albu.RandomGamma((70, 150), p=1),
        "hue and saturation": albu.HueSaturationValue(5, 20, 0, p=1),
    }
    image, label = np.ascontiguousarray(np.moveaxis(image, 0, -1).squeeze()), label[0]

    def call(chosen):
        if steps["brightness"] in chosen and steps["contrast"] in chosen:  # it can do both at once
            both = albu.RandomBrightnessContrast(SHIFT, 0.2, p=1)
            chosen = [both if step is steps["contrast"] else step for step in chosen if step is not steps["brightness"]]
        transform = albu.Compose(chosen)
        return lambda: transform(image=image, mask=label)

    return steps, call


def as_floats(image):
    return image if image.dtype == np.float32 else image.astype(np.float32) / image.max()


def image_for(library, image):
    is_native = library == "medaug" or (library == "Albumentations" and image.dtype == np.uint8)
    return image if is_native else as_floats(image)


def builders_for(image):
    builders = {"medaug": medaug}
    if image.dtype != np.uint8 or image.ndim == 4:  # they work in floats, which `image_for` hands them for nothing
        builders |= {"MONAI": monai_transforms, "TorchIO": torchio_transforms}
        builders["batchgeneratorsv2"] = batchgenerators_transforms
    if image.ndim == 3:
        builders["Albumentations"] = albumentations_transforms
    return builders


def calls_for(image, label):
    """{work: {library: call}}, for every library that can do that work on this input."""
    calls = {"pipeline": {}}
    for library, build in builders_for(image).items():
        steps, call = build(image_for(library, image), label)
        calls["pipeline"][library] = call([steps[name] for name in PIPELINE if name in steps])
        for name, step in steps.items():
            calls.setdefault(name, {})[library] = call([step])
    return calls
