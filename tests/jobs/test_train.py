import json

import nibabel
import numpy as np
import pytest
from PIL import Image

from helpers import TINY, blobs, contents, dice, manifest, save_blobs, save_picture, written
from medaug_monai import InputError, copy_bundle, generate, segment, train


def test_three_classes_are_learnt_and_written_as_the_files_have_them(tmp_path):
    datalist = save_blobs(tmp_path, training=8, shape=(40, 56), values=(7, 200))
    settings = TINY | {"segmenter.rate": 0.02, "segmenter.width": 8}
    train("two_stage", datalist, tmp_path / "b", steps=80, settings=settings, stage="segmenter")
    assert not (tmp_path / "b/configs").exists()
    train("two_stage", datalist, tmp_path / "b", steps=2, settings=settings)
    segment(tmp_path / "b", datalist, tmp_path / "out", probabilities=True)
    truth, found = (np.asarray(Image.open(tmp_path / folder / "9.png")) for folder in ("labels", "out"))
    assert min(dice(found == value, truth == value) for value in (7, 200)) > 0.8
    chances = np.load(tmp_path / "out/9.npy")
    np.testing.assert_allclose(chances.sum(0), 1, atol=1e-4)
    np.testing.assert_array_equal(np.array([0, 7, 200])[chances.argmax(0)], found)
    generate(tmp_path / "b", tmp_path / "made", 1)
    assert set(np.unique(Image.open(written(tmp_path / "made", "label")))) <= {0, 7, 200}


@pytest.mark.parametrize(("family", "section"), [("one_stage", "pairs"), ("label_to_image", "images")])
def test_drives_layout_works(medaug, tmp_path, family, section):
    for number in (21, 22):
        image, label = blobs(number, (58, 56))
        save_picture(tmp_path / f"training/images/{number}_training.tif", image)
        save_picture(tmp_path / f"training/1st_manual/{number}_manual1.gif", label)
        save_picture(tmp_path / f"training/mask/{number}_training_mask.gif", np.full_like(label, 255))
    line = f"train {family} training/images b --labels training/1st_manual --steps 2 --set {section}.widest=8"
    assert medaug(line) == 0
    assert medaug("generate b made --count 3" + " --labels training/1st_manual" * (family != "one_stage")) == 0
    assert len(manifest(tmp_path / "made")) == 3
    assert medaug("segment b training/images found") == 0
    assert Image.open(tmp_path / "found/21_training.png").size == (56, 58)


def test_slices_in_hounsfield_units_keep_their_scale_and_geometry(tmp_path):
    affine = np.array([[0, -2, 0, 5], [3, 0, 0, 7], [0, 0, 4, 9], [0, 0, 0, 1.0]])
    for number in range(2):
        image, label = blobs(number, (40, 36))
        for name, array in {"ct": image[..., :1].astype(np.int16) * 8 - 1200, "seg": label[..., None] // 255}.items():
            (tmp_path / name).mkdir(exist_ok=True)
            nibabel.save(nibabel.Nifti1Image(array, affine), tmp_path / name / f"{number}.nii.gz")
    train("two_stage", tmp_path / "ct", tmp_path / "b", tmp_path / "seg", steps=2, settings=TINY)
    generate(tmp_path / "b", tmp_path / "made", 1)
    made = nibabel.load(written(tmp_path / "made"))
    assert made.get_data_dtype() == np.int16
    assert -880 <= made.get_fdata().mean() < 0
    segment(tmp_path / "b", tmp_path / "ct", tmp_path / "found")
    found = nibabel.load(tmp_path / "found/0.nii.gz")
    assert found.shape == (40, 36, 1)
    np.testing.assert_allclose(found.affine, affine)


def test_training_replaces_no_one_elses_bundle_or_card(bundle, datalist, tmp_path):
    before = contents(copy_bundle(bundle, tmp_path / "theirs"))
    with pytest.raises(InputError, match="theirs"):
        train("two_stage", datalist, tmp_path / "theirs", steps=1)
    assert contents(tmp_path / "theirs") == before
    card = train("two_stage", datalist, tmp_path / "mine", steps=1, settings=TINY) / "docs/README.md"
    card.write_text("my card")
    train("two_stage", datalist, tmp_path / "mine", steps=2, settings=TINY)
    assert card.read_text() == "my card"


def test_only_the_training_section_is_learnt(bundle):
    assert len(json.loads((bundle / "configs/trained_on.json").read_text())["hashes"]) == 4


def test_a_larger_count_adds_to_the_same_samples(bundle, tmp_path):
    generate(bundle, tmp_path / "grown", 1)
    generate(bundle, tmp_path / "grown", 4)
    generate(bundle, tmp_path / "once", 4)
    images = contents(tmp_path / "once/images")
    assert contents(tmp_path / "grown/images") == images
    assert len(set(images.values())) == 4
    with pytest.raises(InputError, match="seed"):
        generate(bundle, tmp_path / "once", 4, seed=1)


def test_images_for_given_labels_keep_those_labels(bundle, datalist, tmp_path):
    generate(bundle, tmp_path, 8, datalist.parent / "images", datalist.parent / "labels")
    for line in manifest(tmp_path):
        given = Image.open(datalist.parent / "labels" / line["source"])
        np.testing.assert_array_equal(Image.open(tmp_path / line["label"]), given)
    assert len(manifest(tmp_path)) == 8


def test_labels_that_lack_a_class_are_pointed_out(datalist, tmp_path, caplog):
    train("two_stage", datalist, tmp_path, steps=1, settings=TINY)
    assert "holds the value 255" in caplog.text


@pytest.mark.parametrize(("shape", "warns"), [((64, 64), False), ((16, 16), True), ((40, 120), True)])
def test_segmenting_a_crop_is_pointed_out(bundle, tmp_path, caplog, shape, warns):
    Image.fromarray(np.resize(np.arange(251, dtype=np.uint8), shape)).save(tmp_path / "scan.png")
    segment(bundle, tmp_path / "scan.png", tmp_path / "out")
    assert ("if it is a crop" in caplog.text) == warns
