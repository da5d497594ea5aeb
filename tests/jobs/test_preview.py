import nibabel
import numpy as np
import pytest
from PIL import Image

from helpers import NOTHING, ball, save_picture, texture
from medaug_monai import InputError, preview
from medaug_monai.augmenting.drawing import Window, draw_planes
from medaug_monai.files.scan import Scan


def test_a_volume_shows_three_outlined_planes_in_true_proportions():
    sphere, affine = ball((40, 40, 10), 12, (1, 1, 4)), np.diag([1, 1, 4, 1])
    tiles = draw_planes(Scan(sphere, affine, None), Scan(sphere, affine, None), Window(0, 1), 120)
    assert len(tiles) == 3
    for tile in tiles:
        outline = np.argwhere(np.ptp(np.asarray(tile), axis=2) > 100)
        np.testing.assert_allclose(np.ptp(outline, axis=0), [72, 72], atol=3)


def test_the_patients_right_is_on_the_left_and_the_head_on_top():
    volume = np.zeros((1, 4, 4, 4))
    volume[0, 3, :, 3] = 1  # right and superior, in RAS
    coronal = np.asarray(draw_planes(Scan(volume, np.eye(4), None), None, Window(0, 1), 4)[1])
    assert np.argwhere(coronal[..., 0]).tolist() == [[0, 0]]


@pytest.mark.parametrize("name", ["sheet.png", "sheet.jpg"])
def test_it_replaces_its_own_sheet_and_no_other_file(tmp_path, name):
    nibabel.save(nibabel.Nifti1Image(texture((9, 9, 9)), np.eye(4)), tmp_path / "a.nii")
    widths = [Image.open(preview(tmp_path / "a.nii", tmp_path / name, "ct", copies=n)).width for n in (1, 2)]
    assert widths[0] < widths[1]
    theirs = save_picture(tmp_path / name, texture((4, 4), "uint8")).read_bytes()
    with pytest.raises(InputError, match=name):
        preview(tmp_path / "a.nii", tmp_path / name, NOTHING)
    assert (tmp_path / name).read_bytes() == theirs
