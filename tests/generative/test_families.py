"""Each family learns in its variants, and its bundle serves the commands and the transform."""

import json

import monai
import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import KEYS, TINY, contents, dice, manifest, pair, save_picture, scenery, written
from medaug_monai import (
    Form,
    InputError,
    RandCycleGANd,
    RandDCGANd,
    RandEdgeToImaged,
    SyntheticPairs,
    evaluate,
    generate,
    skin_tone,
    train,
)
from medaug_monai.generative.bundle import shipped
from medaug_plugins.cyclegan.family import CycleGAN
from medaug_plugins.dcgan.family import DCGAN
from medaug_plugins.edges.family import EdgeToImage

SEGMENTER = {"segmenter": TINY["segmenter"]}
EDGES = {name: value for name, value in TINY.items() if name.startswith("images")}
CYCLE = {"translation": {"width": 4, "widest": 8, "blocks": 1, "discriminator_width": 4}}
RGB = Form(channels=3, dtype="uint8", low=0, high=255, classes=(0,), has_surround=False, aspect=1)


def test_dcgan_draws_its_mask_where_it_draws_the_disc(datalist, tmp_path):
    narrow = {"samples": {"width": 8, "widest": 16, "discriminator_width": 8, "discriminator_widest": 16, "batch": 8}}
    train("dcgan", datalist, tmp_path / "b", size=32, steps=250, settings=narrow | SEGMENTER, stage="samples")
    train("dcgan", datalist, tmp_path / "b", size=32, steps=1, settings=narrow | SEGMENTER)
    generate(tmp_path / "b", tmp_path / "made", 6, allow_copies=True)
    lines = manifest(tmp_path / "made")
    images, labels = (np.stack([Image.open(tmp_path / "made" / line[key]) for line in lines]) for key in KEYS)
    assert dice(images[..., 0] > 140, labels) > 0.7
    curves = EventAccumulator(str(tmp_path / "b/runs/samples")).Reload().Tags()["scalars"]
    assert {"generator/adversarial", "discriminator/real", "mse", "psnr", "ssim"} <= set(curves)
    assert (tmp_path / "b/docs/training.png").is_file()


def test_the_original_dcgan_has_the_published_size():
    """Radford's generator has 3,576,704 weights; ours adds a bias for each colour."""
    generator = DCGAN.from_layers(DCGAN.configurations["original"]).synthesiser(RGB)
    assert sum(map(torch.numel, generator.parameters())) == 3_576_704 + 3


@pytest.mark.parametrize(("cls", "section"), [(DCGAN, "samples"), (CycleGAN, "translation"), (EdgeToImage, "images")])
def test_each_papers_configuration_builds(cls, section):
    family = cls.from_layers(cls.configurations["paper"])
    with torch.device("meta"):
        assert sum(map(torch.numel, family.synthesiser(RGB).parameters())) > 10**7


def test_a_dcgan_without_labels_refuses_a_labelled_sample(datalist, tmp_path):
    images = datalist.parent / "images"
    bundle = train("dcgan", images, tmp_path / "b", steps=1, config="original", settings={"samples.widest": 8})
    with pytest.raises(InputError, match="no longer match"):
        RandDCGANd(KEYS, bundle=bundle, prob=1)(pair(scenery(0).T))
    with pytest.raises(InputError, match="without labels"):
        evaluate(bundle, datalist, tmp_path / "out", steps=1)
    generate(bundle, tmp_path / "made", 1)
    assert manifest(tmp_path / "made")[0]["label"] is None


@pytest.mark.parametrize("options", [{"images.discriminators": 3}, {"images.global_size": 64, "images.layout": 0}])
def test_edges_with_labels_translate_labelled_images(datalist, tmp_path, options):
    bundle = train("edge_to_image", datalist, tmp_path / "b", steps=2, settings=EDGES | SEGMENTER | options)
    generate(bundle, tmp_path / "made", 2, inputs=datalist)
    given = Image.open(datalist.parent / "labels/0.png")
    np.testing.assert_array_equal(Image.open(written(tmp_path / "made", "label")), given)
    with pytest.raises(InputError, match="needs its label"):
        RandEdgeToImaged("image", bundle=bundle, prob=1)({"image": scenery(0).T})


def test_edges_learn_through_a_trained_detector(weights, datalist, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDAUG_WEIGHTS", str(weights))
    settings = EDGES | {"images.detector": "tin", "augmentation": []}
    bundle = train("edge_to_image", datalist.parent / "images/0.png", tmp_path, steps=1, settings=settings)
    assert not [name for name in torch.load(bundle / "models/model.pt") if "score_final" in name]


@pytest.mark.parametrize(
    "options", [{}, {"translation.generator": "resnet", "translation.loss": "wasserstein", "translation.identity": 1}]
)
def test_cyclegan_takes_the_targets_tone_and_keeps_the_picture(tmp_path, options):
    for number in range(4):
        save_picture(tmp_path / f"light/{number}.png", 150 + scenery(number, (32, 32)) // 3)
        save_picture(tmp_path / f"dark/{number}.png", 70 + scenery(number + 4, (32, 32)) // 6)
    bundle = train(
        "cyclegan", tmp_path / "light", tmp_path / "b", steps=8, settings=CYCLE | options, target=tmp_path / "dark"
    )
    image, label = 150 + scenery(9).T // 3, scenery(10).T[:1] > 128
    result = RandCycleGANd(KEYS, bundle=bundle, prob=1)({"image": image, "label": label})
    wanted = skin_tone(70 + scenery(4).T // 6)["lightness"]
    assert skin_tone(result["image"])["lightness"] == pytest.approx(wanted, abs=4)
    assert np.corrcoef(result["image"][1].ravel(), image[1].ravel())[0, 1] > 0.9
    np.testing.assert_array_equal(result["label"], label)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("train cyclegan {images} b", "--target"),
        ("train dcgan {images} b --target {images}", "leave out --target"),
        ("generate skin_tone_cyclegan out --count 1", "--inputs"),
        ("generate ultrasound_dcgan out --count 1 --inputs {images}", "cannot translate"),
        ("segment dermoscopy_edges {images} out", "no segmenter"),
    ],
)
def test_a_job_that_a_family_cannot_do_is_named(medaug, datalist, line, named):
    assert named in medaug(line.format(images=datalist.parent / "images"))


@pytest.mark.parametrize("name", ["ultrasound_dcgan", "dermoscopy_edges", "skin_tone_cyclegan"])
def test_a_shipped_bundle_is_small_and_runs_under_monai(name, datalist, tmp_path):
    folder = shipped()[name]
    assert sum(map(len, contents(folder).values())) < 6e6
    check = json.loads((folder / "configs/metadata.json").read_text())["medaug"]["training"]["copy_check"]
    assert check["sentence"] in " ".join((folder / "docs/README.md").read_text().split())
    inputs = None if name == "ultrasound_dcgan" else str(datalist)
    options = {"bundle_root": str(folder), "output_dir": str(tmp_path / "theirs"), "count": 2, "inputs": inputs}
    monai.bundle.run(config_file=str(folder / "configs/generate.json"), **options)
    generate(name, tmp_path / "ours", 2, inputs)
    assert contents(tmp_path / "theirs") == contents(tmp_path / "ours")


def test_a_translating_bundle_is_evaluated_on_the_datalists_labels(datalist, tmp_path):
    results = evaluate("skin_tone_cyclegan", datalist, tmp_path, None, 1, 1, arms=["synth"], settings=TINY["segmenter"])
    assert results["synthetic_pairs"] == 16


@pytest.mark.parametrize("stale", [{"target": np.zeros((9, 9))}, {"boxes": np.zeros((1, 4))}, {"diagnosis": 1}])
def test_nothing_of_the_old_anatomy_stays_beside_a_new_sample(stale):
    with pytest.raises(InputError, match="no longer match"):
        RandDCGANd(KEYS, prob=1)(pair(scenery(0).T[:1]) | stale)


def test_the_shipped_masks_hold_one_artery_as_the_real_ones_do():
    masks = (np.asarray(sample["label"][0]) for sample in SyntheticPairs("ultrasound_dcgan", 30))
    assert {ndimage.label(mask, np.ones((3, 3)))[1] for mask in masks} == {1}


def test_an_empty_label_takes_the_bundles_value_or_the_given_one():
    empty = {"image": scenery(0).T, "label": np.zeros_like(scenery(0).T[:1])}
    assert [RandDCGANd(KEYS, prob=1, label_value=value)(empty)["label"].max() for value in (None, 1)] == [255, 1]
