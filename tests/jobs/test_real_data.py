import nibabel
import numpy as np
import pytest
from monai.transforms import LoadImage

from helpers import NOTHING, manifest, written
from medaug_monai import augment
from medaug_monai.files.cases import find_cases

load = LoadImage(dtype=None)


def test_the_dicom_series_equals_its_nifti(data, tmp_path):
    augment(data / "formats/dicom_ct_series", tmp_path, NOTHING, data / "volumes/ct_lung_ibsi/mask.nii.gz")
    result, expected = nibabel.load(written(tmp_path)), nibabel.load(data / "volumes/ct_lung_ibsi/phantom.nii.gz")
    np.testing.assert_array_equal(result.get_fdata(), expected.get_fdata())
    np.testing.assert_allclose(result.affine, expected.affine, atol=1e-3)


@pytest.mark.parametrize(
    ("images", "labels", "recipe", "count"),
    [
        ("chase_db1/Image_01?.jpg", "chase_db1/*_1stHO.png", "fundus", 2),
        ("volumes/msd_hippocampus/imagesTr", "volumes/msd_hippocampus/labelsTr", "mri", 80),
        ("volumes/ct_lung_ibsi", "volumes/ct_lung_ibsi", "ct", 1),
        ("volumes/mr_spine_sct", "volumes/mr_spine_sct", "mri", 2),
        ("skin/ham10000/full/images", "skin/ham10000/full/masks", "dermoscopy", 40),
    ],
)
def test_real_sets_keep_their_form_and_their_labels(data, tmp_path, images, labels, recipe, count):
    assert augment(data / images, tmp_path, recipe, data / labels) == count
    for case, line in zip(
        find_cases(data / images, data / labels),
        sorted(manifest(tmp_path), key=lambda line: line["source"]),
        strict=True,
    ):
        for role in ("image", "label"):
            before, after = load(getattr(case, role).files[0]), load(tmp_path / line[role])
            assert (after.shape, after.dtype) == (before.shape, before.dtype)
            np.testing.assert_array_equal(after.affine, before.affine)
        assert set(np.unique(after)) == set(np.unique(before))
