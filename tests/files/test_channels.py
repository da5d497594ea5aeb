import nibabel
import numpy as np
import pytest

from helpers import always, manifest, save_picture, texture
from medaug_monai import augment
from medaug_monai.files.cases import find_cases


def save(folder, names, moved=""):
    for name in names.split():
        (folder / name).parent.mkdir(exist_ok=True)
        if name.endswith(".png"):
            save_picture(folder / name, texture((6, 5), "uint8"))
        else:
            nibabel.save(
                nibabel.Nifti1Image(texture((6, 5, 4)), np.diag([1 + (name == moved), 1, 1, 1])), folder / name
            )
    return (folder / name).parent


@pytest.mark.parametrize(
    "names",
    [
        "imagesTr/a_0000.nii imagesTr/a_0001.nii",
        "imagesTs/a_0000.png imagesTs/a_0001.png",
        "x/a_0000.nii x/a_0001.nii x/b_0000.nii x/b_0001.nii",
    ],
)
def test_undeclared_channel_files_move_together(tmp_path, names):
    augment(save(tmp_path, names), tmp_path / "out", [always("rotation", degrees=40)])
    for line in manifest(tmp_path / "out"):
        first, second = ((tmp_path / "out" / name).read_bytes() for name in line["channels"])
        assert first == second


@pytest.mark.parametrize(
    ("names", "is_doubtful"),
    [
        ("scan_0000.nii scan_0001.nii", True),
        ("a_0000.png a_0001.png b_0000.png b_0001.png", True),
        ("a_0000.nii a_0001.nii b_0000.nii", True),
        ("a_0000.nii a_0001.nii b_0000.nii b_0001.nii atlas.nii", True),
        ("a_0001.nii a_0002.nii b_0001.nii b_0002.nii", False),
        ("a_0000.nii a_0001.nii moved_0000.nii moved_0001.nii", False),
        (" ".join(f"imagesTr/a_{number:04}.png" for number in range(9)), False),
    ],
)
def test_numbered_scans_stay_apart_and_a_doubt_is_named(tmp_path, caplog, names, is_doubtful):
    assert len(find_cases(save(tmp_path, names, moved="moved_0001.nii"))) == len(names.split())
    assert ("taken as separate scans" in caplog.text) == is_doubtful


def test_a_declared_single_channel_is_believed(tmp_path):
    (tmp_path / "dataset.json").write_text('{"modality": {"0": "CT"}}')
    assert len(find_cases(save(tmp_path, "imagesTr/a_0000.nii imagesTr/a_0001.nii"))) == 2
