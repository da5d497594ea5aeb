"""ITK's own resampler, given only the source and the exported file, must give our result."""

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from monai.transforms import Compose, LoadImaged, Spacingd
from scipy import ndimage
from scipy.spatial.transform import Rotation

from helpers import KEYS, always, located, manifest, save_picture, texture
from medaug_monai import Augmentd, InputError, augment, export_transform, itk_transform

MOVES = [
    always("rotation", degrees=30),
    always("scaling", factor=[0.8, 1.3], isotropic=False),
    always("shear"),
    always("translation", distance=3),
    always("mirror", axes=1),
    always("elastic", magnitude=[1, 4]),
    always("patch", size=15),
]


def volume(ndim, tilt=0):
    image = sitk.GetImageFromArray(ndimage.gaussian_filter(texture((13, 41, 50)[-ndim:]), 1))
    direction = Rotation.from_euler("zy", [25, 100 * (ndim - 2)], degrees=True).as_matrix()[:ndim, :ndim]
    direction[:, -1] += tilt * direction[:, 0]
    image.SetDirection((direction / np.linalg.norm(direction, axis=0) * (-1, 1, 1)[:ndim]).ravel())
    image.SetSpacing((0.7, 0.9, 2.5)[:ndim])
    image.SetOrigin((-30, 112, 8)[:ndim])
    return image


def augmented(sample, recipe=MOVES, seed=0):
    return Augmentd(list(sample), recipe=recipe, fill=0, record_key="record").apply(sample, np.random.default_rng(seed))


def differing(one, other, by=0.01):
    """The share of voxels; one that lies within rounding of an edge may fall to either side."""
    one, other = (sitk.GetArrayFromImage(x).T if isinstance(x, sitk.Image) else np.asarray(x) for x in (one, other))
    assert np.ptp(one) > 0
    return np.mean(np.abs(one.squeeze().astype(float) - other.squeeze()) > by)


@given(
    st.lists(st.sampled_from(MOVES), max_size=5), st.sampled_from([2, 3]), st.sampled_from([0, 0.3]), st.integers(0, 99)
)
def test_itk_reproduces_any_chain_of_moves(recipe, ndim, tilt, seed):
    image = volume(ndim, tilt)
    result = augmented({"image": image}, [always("mirror", axes=0), *recipe], seed)
    assert differing(result["image"], sitk.Resample(image, result["image"], itk_transform(result["record"]))) < 1e-3


@pytest.mark.parametrize("suffix", [".h5", ".tfm", ".txt"])
@pytest.mark.parametrize(("recipe", "kind"), [(MOVES[:5], "AffineTransform"), (MOVES, "CompositeTransform")])
def test_the_file_holds_one_transform_that_reproduces_image_and_label(tmp_path, suffix, recipe, kind):
    image = volume(3)
    label = (image > 128) * 7
    result = augmented({"image": image, "label": label}, recipe)
    transform = sitk.ReadTransform(export_transform(result["record"], tmp_path / f"new/geometry{suffix}"))
    assert transform.GetName() == kind
    assert differing(result["image"], sitk.Resample(image, result["image"], transform)) < 1e-3
    assert differing(result["label"], sitk.Resample(label, result["label"], transform, sitk.sitkNearestNeighbor)) < 1e-3
    assert differing(result["image"], sitk.Resample(image, result["image"])) > 0.5


@pytest.mark.parametrize(
    ("folder", "image", "label"),
    [
        ("mr_spine_sct", "t2s_uncropped.nii.gz", "t2s_uncropped_gmseg_manual.nii.gz"),
        ("mr_spine_sct", "t2.nii.gz", "t2_seg-manual.nii.gz"),
        ("ct_lung_ibsi", "phantom.nii.gz", "mask.nii.gz"),
    ],
)
def test_itk_reproduces_the_files_that_augment_wrote(data, tmp_path, folder, image, label):
    sources = {"image": data / "volumes" / folder / image, "label": data / "volumes" / folder / label}
    recipe = [*MOVES[:-1], always("patch", size=48, foreground=1, fill=0)]
    augment(sources["image"], tmp_path, recipe, sources["label"], workers=1)
    [entry] = manifest(tmp_path)
    transform = sitk.ReadTransform(export_transform(entry["record"], tmp_path / "geometry.h5"))
    for key, interpolator, by in [("image", sitk.sitkLinear, 0.6), ("label", sitk.sitkNearestNeighbor, 0)]:
        ours, source = sitk.ReadImage(tmp_path / entry[key]), sitk.ReadImage(sources[key], sitk.sitkFloat64)
        assert differing(ours, sitk.Resample(source, ours, transform, interpolator), by) < 1e-3


def test_after_lazy_spacing_it_still_starts_from_the_file(tmp_path):
    sitk.WriteImage(volume(3), tmp_path / "scan.nii")
    steps = Augmentd("image", recipe=[*MOVES[:2], MOVES[5], always("patch", size=8)], record_key="record")
    load = LoadImaged("image", reader="NibabelReader", ensure_channel_first=True)
    result = Compose([load, Spacingd("image", (1.5,) * 3), steps], lazy=True).set_random_state(0)(
        {"image": tmp_path / "scan.nii"}
    )
    lps, transform = np.diag([-1, -1, 1, 1]) @ result["image"].affine.numpy(), itk_transform(result["record"])
    source = sitk.ReadImage(tmp_path / "scan.nii")
    expected = source.EvaluateAtPhysicalPoint(transform.TransformPoint((lps @ [4, 3, 4, 1])[:3]))
    assert result["image"][0, 4, 3, 4].item() == pytest.approx(expected, abs=0.01)


def test_a_picture_is_placed_by_its_file(tmp_path):
    file = save_picture(tmp_path / "picture.tif", texture((30, 40)), dpi=(100, 100))
    result = augmented(LoadImaged("image", reader="PILReader", ensure_channel_first=True)({"image": file}), MOVES[:-1])
    with pytest.raises(InputError, match="as source"):
        itk_transform(result["record"])
    source = sitk.ReadImage(file)
    assert source.GetSpacing() != (1, 1)
    assert differing(result["image"], sitk.Resample(source, itk_transform(result["record"], file)), 0.05) < 1e-3


def test_an_array_without_an_affine_is_a_new_itk_image():
    array = texture((1, 20, 24))
    result = augmented({"image": array}, MOVES[:-1])
    moved = sitk.Resample(sitk.GetImageFromArray(array[0].T), itk_transform(result["record"]))
    assert differing(result["image"], moved, 0.05) < 1e-3


def test_a_tilted_slice_gets_a_3d_transform():
    slab = volume(3)[:, :, 4:5]
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = np.reshape(slab.GetDirection(), (3, 3)) * slab.GetSpacing(), slab.GetOrigin()
    image = located(sitk.GetArrayFromImage(slab).transpose(0, 2, 1), affine=np.diag([-1, -1, 1, 1]) @ affine)
    result = augmented({"image": image}, MOVES[:-1])
    with pytest.raises(InputError, match="as_3d"):
        itk_transform(result["record"])
    for transform in (itk_transform(result["record"], as_3d=True), itk_transform(result["record"], slab)):
        assert differing(result["image"], sitk.Resample(slab, transform)) < 1e-3


@pytest.mark.parametrize(
    ("step", "named"), [(always("mirror", swap_labels=[(1, 2)]), "swap"), (always("crop_pad"), "border")]
)
def test_what_a_transform_cannot_hold_is_named(step, named):
    record = augmented(dict.fromkeys(KEYS, texture((1, 8, 8))), [step])["record"]
    with pytest.warns(UserWarning, match=named):
        itk_transform(record)


def test_mistakes_are_named_and_lose_nothing(tmp_path):
    record, file = augmented({"image": volume(2)})["record"], tmp_path / "mine.tfm"
    file.write_text("mine")
    for arguments, named in [
        ((record, file), "already exists"),
        ((record, tmp_path / "new.nii"), ".h5"),
        (("{}", tmp_path / "new.h5"), "not a record"),
        ((record, tmp_path / "new.h5", volume(3)), "shape"),
        ((record, tmp_path / "new.h5", tmp_path / "missing.png"), "missing.png"),
    ]:
        with pytest.raises(InputError, match=named):
            export_transform(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert sitk.ReadTransform(export_transform(record, file, overwrite=True)).GetDimension() == 2
