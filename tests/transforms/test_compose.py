import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import torch
from monai import transforms as monai
from scipy import ndimage

from helpers import KEYS, always, ball, dice, located, pair, texture
from medaug_monai import Augmentd, RandMirrord, RandRotationd


def smooth_sample(shape, spacing):
    image = ndimage.gaussian_filter(texture((1, *shape)), 3)
    label = 2 * ball(shape, 9) + 5 * ball(shape, 5)
    return {"image": located(image, spacing), "label": located(label.astype(np.uint8), spacing)}


def with_lazy_steps(axes, lazy, ours):
    spacing = monai.Spacingd(KEYS, (1,) * axes, mode=("bilinear", "nearest"))
    return monai.Compose([spacing, monai.Flipd(KEYS, 0), monai.CenterSpatialCropd(KEYS, 30), ours], lazy=lazy)


@pytest.mark.parametrize("shape", [(36, 30), (36, 30, 28)])
@pytest.mark.parametrize("prob", [0, 1])
def test_pending_operations_fold_into_our_resample(shape, prob):
    sample = smooth_sample(shape, (1.3, 1.7, 1.45))
    ours = RandRotationd(KEYS, degrees=(29, 29), prob=prob)
    eager, lazy = (with_lazy_steps(len(shape), lazy, ours)(sample) for lazy in (False, True))
    assert (lazy["label"].dtype, lazy["label"].unique().tolist()) == (torch.uint8, [0, 2, 7])
    assert dice(lazy["label"], eager["label"]) > 0.93
    inside = ball(lazy["image"].shape[1:], 12) > 0
    np.testing.assert_allclose(lazy["image"].numpy()[inside], eager["image"].numpy()[inside], atol=0.6)
    torch.testing.assert_close(lazy["image"].affine, eager["image"].affine)
    assert not lazy["image"].pending_operations
    assert not sample["image"].pending_operations


def test_a_lazy_pipeline_inverts():
    sample = smooth_sample((36, 30, 28), (1.3, 1.2, 1.1))
    pipeline = with_lazy_steps(3, True, RandRotationd(KEYS, degrees=(20, 20), prob=1))
    result = pipeline(sample)
    pipeline.lazy = False
    back = monai.Invertd("label", pipeline)(result)["label"]
    assert dice(back, sample["label"]) > 0.93
    torch.testing.assert_close(back.affine, sample["label"].affine)


def test_lazy_downsampling_does_not_blank_the_last_slice():
    pipeline = monai.Compose([monai.Spacingd(KEYS, (4, 4)), RandMirrord(KEYS, prob=0)], lazy=True)
    assert pipeline(pair(located(np.ones((1, 16, 16)))))["label"].all()


def test_orientationd_and_saving_do_not_undo_it(tmp_path):
    affine = np.array([[0.9, 0, 0, -5], [0, 1.1, 0, 8], [0, 0, 2.5, 3], [0, 0, 0, 1]])
    voxels = texture((12, 14, 9))
    nibabel.save(nibabel.Nifti1Image(voxels, affine), tmp_path / "scan.nii.gz")
    saver = monai.SaveImaged("image", output_dir=tmp_path, separate_folder=False, resample=True, print_log=False)
    ours = Augmentd("image", recipe=[always("rotation", degrees=(180, 180), axes=2), always("mirror", axes="SI")])
    load = monai.LoadImaged("image", ensure_channel_first=True)
    monai.Compose([load, ours, monai.Orientationd("image", "RAS", labels=None), saver])(
        {"image": tmp_path / "scan.nii.gz"}
    )
    saved, by_itk = nibabel.load(tmp_path / "scan_trans.nii.gz"), sitk.ReadImage(tmp_path / "scan_trans.nii.gz")
    np.testing.assert_allclose(saved.affine, affine, atol=1e-5)
    np.testing.assert_allclose(saved.get_fdata(), voxels[::-1, ::-1, ::-1], atol=1e-3)
    np.testing.assert_allclose(by_itk.TransformIndexToPhysicalPoint((1, 1, 1)), [4.1, -9.1, 5.5], atol=1e-5)


def test_it_maps_over_several_crops():
    crops = monai.RandSpatialCropSamplesd(KEYS, 6, num_samples=3)
    results = monai.Compose([crops, RandMirrord(KEYS, prob=1)])(pair(located(texture((1, 12, 12)))))
    assert [torch.equal(result["image"], result["label"]) for result in results] == [True] * 3
