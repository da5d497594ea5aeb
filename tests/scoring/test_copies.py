import json
import runpy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import ROOT, contents, manifest, save_picture, scenery
from medaug_monai import OnlyCopiesError, RandDCGANd, Synthesiser, SyntheticPairs, generate, train
from medaug_monai.files.cases import find_cases
from medaug_monai.generative.bundle import Bundle
from medaug_monai.generative.inspection import inspect_samples
from medaug_monai.generative.making import Maker
from medaug_monai.learning.gallery import Gallery
from medaug_monai.learning.pictures import Original
from medaug_monai.learning.sketches import Bands
from medaug_monai.scoring.copies import CopyFinder, marks_of
from medaug_plugins.dcgan.networks import DcganGenerator

SHAPE = 96, 128
GALLERY = Gallery(*zip(*(Bands(scenery(number, SHAPE).T).marks() for number in range(12)), strict=True))


def vessels(seed):
    field = scenery(seed)[..., 0].astype(float)
    return np.where(abs(field - np.median(field)) < 8, 255, 0).astype(np.uint8)


@given(st.integers(0, 11), st.sampled_from(Image.Transpose), st.floats(-30, 30))
def test_a_flipped_and_turned_copy_is_traced_to_its_source(number, flip, degrees):
    copy = Image.fromarray(scenery(number, SHAPE)).transpose(flip).rotate(degrees, Image.Resampling.BILINEAR)
    assert GALLERY.copied(np.asarray(copy).T).number == number


@given(st.integers(12, 10**6))
def test_a_fresh_picture_is_no_copy(seed):
    assert GALLERY.copied(scenery(seed, SHAPE).T) is None


def test_a_real_vessel_map_under_a_new_image_is_a_copy_but_a_round_mask_is_not(tmp_path):
    disc = np.where(np.hypot(*np.indices((96, 96)) - 48) < 20, 255, 0).astype(np.uint8)
    for folder, seed, labels in (("real", 0, [vessels(7), disc]), ("made", 2, [vessels(7)[::-1], disc])):
        for number, label in enumerate(labels):
            save_picture(tmp_path / folder / f"images/{number}.png", scenery(seed + number))
            save_picture(tmp_path / folder / f"labels/{number}.png", label)
    real, made = (find_cases(tmp_path / folder / "images", tmp_path / folder / "labels") for folder in ("real", "made"))
    finder = CopyFinder(real, [marks_of(Original(case), with_label=True) for case in real])
    assert [[copy.part for copy in finder.copies(Original(case))] for case in made] == [["label"], []]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    for number in range(3):
        save_picture(folder / f"images/{number}.png", scenery(number, (64, 64)))
    return train("dcgan", folder / "images", folder / "bundle", steps=1, settings={"samples.widest": 8})


def memoriser(share):
    def sample(self, rng, count):
        seed = rng.integers(3) if rng.random() < share else rng.integers(100, 10**6)
        image = torch.from_numpy(scenery(seed, (64, 64))[::-1].T / np.float32(255))
        return image[None], torch.zeros(1, 64, 64, dtype=torch.uint8)

    return sample


def test_copies_are_never_written_unless_asked_for(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(DcganGenerator, "sample", memoriser(0.6))
    copies = {scenery(number, (64, 64))[::-1].tobytes() for number in range(3)}
    for out, allowed in ((tmp_path / "safe", False), (tmp_path / "all", True)):
        generate(trained, out, 8, allow_copies=allowed)
        written = [Image.open(out / line["image"]).tobytes() for line in manifest(out)]
        assert (len(written), bool(copies.intersection(written))) == (8, allowed)


@pytest.mark.parametrize(
    "use",
    [
        lambda bundle, out: generate(bundle, out, 2),
        lambda bundle, out: SyntheticPairs(bundle, 2)[0],
        lambda bundle, out: RandDCGANd("image", bundle=bundle, prob=1)({"image": scenery(9).T}),
    ],
)
def test_a_generator_that_only_copies_gives_nothing_out(trained, tmp_path, monkeypatch, use):
    monkeypatch.setattr(DcganGenerator, "sample", memoriser(1))
    monkeypatch.setattr("medaug_monai.generative.making._MOST_DRAWS", 5)
    with pytest.raises(OnlyCopiesError, match="only copies"):
        use(trained, tmp_path)
    assert contents(tmp_path) == {}


def test_the_card_tells_of_copies(trained):
    check = json.loads((trained / "configs/metadata.json").read_text())["medaug"]["training"]["copy_check"]
    assert check["copies"] == 0
    assert check["sentence"] in (trained / "docs/README.md").read_text()
    copier, bundle = type("Copier", (Synthesiser,), {"sample": memoriser(1)})(), Bundle.named(trained)
    maker = replace(Maker.of(bundle, "sample", allow_copies=True), synthesiser=copier)
    assert "It only copies" in inspect_samples(maker, bundle.trained_on, [])["sentence"]


def test_a_bundle_keeps_a_few_hundred_bytes_of_each_image(trained):
    assert (trained / "configs/trained_on.json").stat().st_size < 3 * 400


def test_on_real_ultrasound(data, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    bench, rng = runpy.run_path(str(ROOT / "benchmarks/copy_check.py")), np.random.default_rng(1)
    _, known, fresh = next(bench["sets"](data))
    images, array = list(map(bench["opened"], known[::6])), bench["array"]
    gallery = Gallery(*zip(*(Bands(array(image)).marks() for image in images), strict=True))
    assert np.mean([bool(gallery.copied(array(bench["combined"](image, rng)))) for image in images]) >= 0.95
    assert not any(gallery.copied(array(bench["opened"](file))) for file in fresh[::4])
