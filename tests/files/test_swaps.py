import json

import numpy as np
import pytest
from scipy import ndimage

from helpers import NOTHING, ball, save_picture, scenery
from medaug_monai import InputError, augment, train
from medaug_monai.files.cases import find_cases
from medaug_monai.files.reading import read, read_mask

DISC = np.uint8(255 * ball((96, 96), 30)[0])


def listed(folder, **roles):
    for name, pixels in roles.values():
        save_picture(folder / name, pixels)
    (folder / "list.json").write_text(json.dumps([{role: name for role, (name, _) in roles.items()}]))
    return folder / "list.json"


@pytest.mark.parametrize(("mask", "picture"), [("masks/a.png", "x/a.png"), ("a.png", "b.png"), ("a.jpg", "b.jpg")])
def test_swapped_columns_are_refused(tmp_path, mask, picture):
    datalist = listed(tmp_path / "segmentation", image=(mask, DISC), label=(picture, scenery(0)))
    with pytest.raises(InputError, match="swapped"):
        augment(datalist, tmp_path / "out", NOTHING)
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="swapped"):
        train("two_stage", datalist, tmp_path / "bundle", steps=1)


def test_swapped_arguments_are_refused_even_for_a_flat_image(tmp_path):
    listed(tmp_path, image=("images/a.png", DISC // 2 + np.eye(96, dtype=np.uint8)))
    save_picture(tmp_path / "labels/a.png", DISC)
    with pytest.raises(InputError, match="swapped"):
        augment(tmp_path / "labels", tmp_path / "out", NOTHING, labels=tmp_path / "images")


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("b.png", np.kron(np.arange(144).reshape(12, 12), np.ones((8, 8))).astype(np.uint8)),  # instances
        ("b.png", DISC),
        ("labels/a.png", np.uint8(8 * ndimage.distance_transform_edt(DISC))),
    ],
)
def test_a_flat_image_may_have_a_rich_label(tmp_path, name, label):
    assert augment(listed(tmp_path, image=("a.png", DISC), label=(name, label)), tmp_path / "out", NOTHING) == 1


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("volumes/msd_hippocampus/imagesTr", "volumes/msd_hippocampus/labelsTr"),
        ("volumes/ct_abdomen_totalseg/example_ct_sm.nii.gz", "volumes/ct_abdomen_totalseg/example_seg.nii.gz"),
        ("ultrasound/cca_momot/images", "ultrasound/cca_momot/masks"),
        ("chase_db1/*.jpg", "chase_db1/*_1stHO.png"),
    ],
)
def test_real_pairs_are_told_apart_by_their_content_alone(data, monkeypatch, images, labels):
    monkeypatch.setattr("medaug_monai.files.swaps.has_label_word", lambda _: False)
    for case in find_cases(data / images, data / labels)[::20]:
        read_mask(case.label, read(case.image), case.image)
        with pytest.raises(InputError, match="swapped"):
            read_mask(case.image, read(case.label), case.label)
