"""A 128-cubed patch from a large CT, with the augmentations of nnU-Net's default trainer at their own probabilities.

batchgeneratorsv2 gets a larger crop first, as in nnU-Net, but as a free view and with faster, nearest-neighbour
labels. Its blur and low resolution skip a channel half of the time, so ours have half the probability.
"""

import math
import random

import torch
from batchgeneratorsv2.transforms.intensity.brightness import MultiplicativeBrightnessTransform
from batchgeneratorsv2.transforms.intensity.contrast import BGContrast, ContrastTransform
from batchgeneratorsv2.transforms.intensity.gamma import GammaTransform
from batchgeneratorsv2.transforms.intensity.gaussian_noise import GaussianNoiseTransform
from batchgeneratorsv2.transforms.noise.gaussian_blur import GaussianBlurTransform
from batchgeneratorsv2.transforms.spatial.low_resolution import SimulateLowResolutionTransform
from batchgeneratorsv2.transforms.spatial.mirroring import MirrorTransform
from batchgeneratorsv2.transforms.spatial.spatial import SpatialTransform
from batchgeneratorsv2.transforms.utils.compose import ComposeTransforms
from batchgeneratorsv2.transforms.utils.random import RandomTransform
from monai.data import MetaTensor
from peers import KEYS, as_floats

from medaug_monai import Augmentd

SIZE, DEGREES, FACTOR, GAIN, GAMMA = 128, 30, (0.7, 1.4), (0.75, 1.25), (0.7, 1.5)
FIRST_CROP = 205  # leaves room for the turn and the zoom
RECIPE = [
    {"patch": {"size": SIZE}},
    {"rotation": {"degrees": DEGREES, "prob": 0.2}},
    {"scaling": {"factor": FACTOR, "prob": 0.2}},
    {"mirror": {"prob": 0.5}},
    {"noise": {"std": (0, 0.1), "prob": 0.1}},
    {"blur": {"sigma": (0.5, 1), "prob": 0.1}},
    {"monai_scale": {"factor": 0.25, "prob": 0.15}},
    {"contrast": {"factor": GAIN, "clip": True, "prob": 0.15}},
    {"low_resolution": {"voxel_size": (1, 2), "prob": 0.125}},
    {"monai_gamma": {"gamma": GAMMA, "inverted": True, "keep_moments": True, "prob": 0.1}},
    {"monai_gamma": {"gamma": GAMMA, "keep_moments": True, "prob": 0.3}},
]


def batchgenerators():
    turn = math.radians(DEGREES)
    geometry = {"p_rotation": 0.2, "rotation": (-turn, turn), "p_scaling": 0.2, "scaling": FACTOR}
    chances = [
        (GaussianNoiseTransform((0, 0.1), synchronize_channels=True), 0.1),
        (GaussianBlurTransform((0.5, 1), False, False, p_per_channel=0.5, benchmark=True), 0.2),
        (MultiplicativeBrightnessTransform(BGContrast(GAIN), False), 0.15),
        (ContrastTransform(BGContrast(GAIN), preserve_range=True, synchronize_channels=False), 0.15),
        (SimulateLowResolutionTransform((0.5, 1), False, True, None, p_per_channel=0.5), 0.25),
        (GammaTransform(BGContrast(GAMMA), 1, False, p_per_channel=1, p_retain_stats=1), 0.1),
        (GammaTransform(BGContrast(GAMMA), 0, False, p_per_channel=1, p_retain_stats=1), 0.3),
    ]
    cutting = SpatialTransform(
        (SIZE,) * 3, 0, False, **geometry, p_synchronize_scaling_across_axes=1, mode_seg="nearest"
    )
    return ComposeTransforms([cutting, *(RandomTransform(*pair) for pair in chances), MirrorTransform((0, 1, 2))])


def patch_calls(image, label, fill):
    ours, sample = Augmentd(KEYS, recipe=RECIPE, fill=fill), {"image": MetaTensor(image), "label": MetaTensor(label)}
    theirs, tensors = batchgenerators(), (torch.from_numpy(as_floats(image)), torch.from_numpy(label))

    def from_a_crop():
        cuts = [slice(start := random.randint(0, size - FIRST_CROP), start + FIRST_CROP) for size in image.shape[1:]]
        return theirs(image=tensors[0][:, *cuts], segmentation=tensors[1][:, *cuts])

    return {"medaug": lambda: ours(sample), "batchgeneratorsv2": from_a_crop}
