import gzip

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from helpers import NOTHING, always, contents, manifest, texture, written
from medaug_monai import InputError, augment

OBLIQUE = np.eye(4)
OBLIQUE[:3] = np.c_[Rotation.from_euler("xz", [12, -7], degrees=True).as_matrix() * (-0.8, 0.9, 3), (10, -20, 5)]
VOXELS = (texture((10, 12, 7)) * 8 - 1000).astype(np.int16)


def save_nifti(path, voxels, affine=OBLIQUE, kind=nibabel.Nifti1Image, scale=None):
    image = kind(voxels, affine)
    image.set_qform(affine, code=1)
    image.set_sform(affine, code=4)
    image.header.set_xyzt_units("mm", "sec")
    image.header["descrip"] = image.header["aux_file"] = image.header["intent_name"] = b"PATIENT-NAME"
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"PATIENT-NAME"))
    if scale:
        image.header.set_slope_inter(*scale)
    nibabel.save(image, path)
    return path


def holds_patient(out):
    files = [gzip.decompress(data) if name.endswith(".gz") else data for name, data in contents(out).items()]
    return any(b"PATIENT" in data for data in files)


@pytest.mark.parametrize(("suffix", "kind"), [(".nii.gz", nibabel.Nifti1Image), (".nii", nibabel.Nifti2Image)])
def test_nifti_keeps_dtype_units_and_codes_but_no_text(tmp_path, suffix, kind):
    image = save_nifti(tmp_path / f"a{suffix}", VOXELS, kind=kind)
    label = save_nifti(tmp_path / f"m{suffix}", np.uint8(VOXELS > 0) * 7, kind=kind)
    augment(image, tmp_path / "out", [always("rotation"), always("noise")], label)
    for role, source in (("image", image), ("label", label)):
        before, after = nibabel.load(source), nibabel.load(written(tmp_path / "out", role))
        assert type(after) is kind
        for field in ("datatype", "xyzt_units", "qform_code", "sform_code", "pixdim", "quatern_b", "srow_x", "dim"):
            np.testing.assert_array_equal(after.header[field], before.header[field])
        assert not np.array_equal(after.dataobj, before.dataobj)
    assert np.unique(after.dataobj).tolist() == [0, 7]
    assert not holds_patient(tmp_path / "out")


@pytest.mark.parametrize("shape", [(10, 84), (10, 84, 1), (10, 6, 7, 2), (10, 12, 7, 1), (10, 4, 7, 1, 3)])
@pytest.mark.parametrize("scale", [None, (0.37, -1024)])
def test_nifti_keeps_its_axes_and_scaling(tmp_path, shape, scale):
    source = save_nifti(tmp_path / "a.nii.gz", VOXELS.reshape(shape), scale=scale)
    augment(source, tmp_path / "out", [always("mirror", axes=0)])
    before, after = nibabel.load(source), nibabel.load(written(tmp_path / "out"))
    assert after.get_data_dtype() == np.int16
    np.testing.assert_array_equal(after.get_fdata(), before.get_fdata()[::-1])
    np.testing.assert_array_equal(after.affine, before.affine)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha", ".mhd"])
def test_a_patch_stays_in_place_for_itk_and_no_text_is_kept(tmp_path, suffix):
    source = sitk.ReadImage(save_nifti(tmp_path / "seed.nii", VOXELS))
    source.SetMetaData("PatientName", "PATIENT-NAME")
    sitk.WriteImage(source, tmp_path / f"a{suffix}")
    augment(tmp_path / f"a{suffix}", tmp_path / "out", [always("patch", size=4)], seed=3)
    patch = sitk.ReadImage(written(tmp_path / "out"))
    assert (patch.GetPixelID(), patch.GetSize()) == (sitk.sitkInt16, (4, 4, 4))
    expected = sitk.Resample(source, patch, interpolator=sitk.sitkNearestNeighbor)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(patch), sitk.GetArrayFromImage(expected))
    assert not holds_patient(tmp_path / "out")


def test_a_patch_moves_both_of_niftis_forms(tmp_path):
    augment(save_nifti(tmp_path / "a.nii", VOXELS), tmp_path / "out", [always("patch", size=2)], seed=3)
    patch = nibabel.load(written(tmp_path / "out"))
    assert not np.allclose(patch.affine, OBLIQUE, atol=0.1)
    np.testing.assert_allclose(patch.get_qform(), patch.get_sform(), atol=1e-4)


@pytest.mark.parametrize(
    ("voxels", "affine", "message"),
    [(VOXELS[:5], OBLIQUE, r"\(5, 12, 7\)"), (VOXELS, OBLIQUE * (-1, 1, 1, 1), "in space")],
)
def test_a_label_on_another_grid_is_refused(tmp_path, voxels, affine, message):
    image, label = save_nifti(tmp_path / "a.nii", VOXELS), save_nifti(tmp_path / "m.nii", voxels, affine)
    with pytest.raises(InputError, match=message):
        augment(image, tmp_path / "out", NOTHING, label)


def save_series(folder, slices=range(7), series="1.2.3", name="{}.dcm", tilt=0):
    """File names run against the positions."""
    folder.mkdir(exist_ok=True)
    for index in slices:
        image = sitk.GetImageFromArray(VOXELS[:, :, index].T)
        image.SetSpacing((0.5, 0.75))
        tags = {
            "0008|0016": "1.2.840.10008.5.1.4.1.1.2",
            "0008|0060": "CT",
            "0010|0010": "PATIENT^NAME",
            "0020|000e": series,
            "0020|0032": f"4\\{5 + tilt * index}\\{2.5 * index}",
            "0020|0037": "1\\0\\0\\0\\1\\0",
            "0028|1052": "-1024",
            "0028|1053": "1",
        }
        for tag, value in tags.items():
            image.SetMetaData(tag, value)
        writer = sitk.ImageFileWriter()
        writer.KeepOriginalImageUIDOn()
        writer.SetFileName(str(folder / "new.dcm"))
        writer.Execute(image)
        (folder / "new.dcm").rename(folder / name.format(9 - index))
    return folder


@pytest.mark.parametrize(("name", "tilt"), [("{}.dcm", 0), ("IM{}", 0.5)])
def test_dicom_comes_out_in_position_order_and_hounsfield_units(tmp_path, name, tilt):
    augment(save_series(tmp_path / "ct", name=name, tilt=tilt), tmp_path / "out", NOTHING)
    result = nibabel.load(written(tmp_path / "out"))
    np.testing.assert_array_equal(result.dataobj, VOXELS)
    np.testing.assert_allclose(result.affine[:3], [[-0.5, 0, 0, -4], [0, -0.75, -tilt, -5], [0, 0, 2.5, 0]])
    assert not holds_patient(tmp_path / "out")


def test_two_series_in_a_folder_are_two_scans(tmp_path):
    save_series(save_series(tmp_path / "ct"), range(3), "1.2.4", "other{}.dcm")
    augment(tmp_path / "ct", tmp_path / "out", NOTHING)
    assert [nibabel.load(tmp_path / "out" / line["image"]).shape[2] for line in manifest(tmp_path / "out")] == [7, 3]


def test_a_missing_slice_is_refused(tmp_path):
    with pytest.raises(InputError, match="is one missing"):
        augment(save_series(tmp_path / "ct", [0, 1, 2, 4, 5]), tmp_path / "out", NOTHING)


@pytest.mark.parametrize("broken", [3, 9])
def test_a_damaged_slice_fails_its_whole_series(tmp_path, broken):
    (save_series(tmp_path / "ct") / f"{broken}.dcm").write_bytes(b"damaged")
    with pytest.raises(InputError, match=f"{broken}.dcm"):
        augment(tmp_path / "ct", tmp_path / "out", NOTHING)
    assert not (tmp_path / "out" / "images").exists()
