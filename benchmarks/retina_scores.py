"""Measures the shipped retina bundle for docs/retina.md: python benchmarks/retina_scores.py LISTS

LISTS is the folder that retina_lists.py wrote. It also draws the page's sample sheet.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from medaug_monai import SyntheticPairs
from medaug_monai.files.cases import listed_cases
from medaug_monai.generative.bundle import Bundle
from medaug_monai.learning.pictures import Original, load
from medaug_monai.segmentation.metrics import METRICS, dice

BUNDLE = Bundle.named("retina_two_stage")


def print_scores(datalist):
    segmenter = BUNDLE.segmenter()
    scores = [segmenter.scores(Original(case), BUNDLE.form) for case in listed_cases(datalist, "test")]
    print(datalist.name, {title: round(np.mean([one[name] for one in scores]), 4) for name, title in METRICS.items()})


def nearest_dice(vessels, others):
    return max(dice(vessels, other[::step]) for other in others for step in (1, -1))


def print_novelty(datalist, pairs):
    """Each label map's Dice with its nearest training label, mirrored or not."""
    real = [picture.label == 1 for picture in load(listed_cases(datalist), BUNDLE.form, BUNDLE.family.size, True)]
    synthetic = [pair["label"][0].numpy() > 0 for pair in pairs]
    nearest = {
        "synthetic": [nearest_dice(vessels, real) for vessels in synthetic],
        "real": [nearest_dice(vessels, real[:index] + real[index + 1 :]) for index, vessels in enumerate(real)],
    }
    for (name, values), maps in zip(nearest.items(), (synthetic, real), strict=True):
        print(f"{name}: nearest Dice {np.mean(values):.2f}, at most {max(values):.2f}; vessels {np.mean(maps):.1%}")


def draw_sheet(pairs):
    tiles = [np.vstack([pair["image"].numpy().T, pair["label"].numpy().T.repeat(3, 2) * 255]) for pair in pairs]
    Image.fromarray(np.hstack(tiles).astype(np.uint8)).save(Path(__file__).parents[1] / "docs/images/retinas.jpg")


if __name__ == "__main__":
    lists = Path(sys.argv[1])
    draw_sheet(SyntheticPairs(BUNDLE.folder, 4))
    print_novelty(lists / "chase20.json", SyntheticPairs(BUNDLE.folder, 100))
    for name in ("chase20.json", "hrf.json"):
        print_scores(lists / name)
