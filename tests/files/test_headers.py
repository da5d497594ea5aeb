"""Headers as other tools write them, and those that ask for too much."""

import gzip
import re
import struct
import tracemalloc
from zlib import crc32

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from helpers import NOTHING, always, ball, dice, save_picture, texture, written
from medaug_monai import InputError, augment
from medaug_monai.execution import resources
from medaug_monai.files.cases import find_cases
from medaug_monai.files.reading import read

DISC = ball((64, 64), 20)[0] > 0


def opened(path, is_label=False):
    return read(find_cases(path)[0].image, is_label)


@pytest.mark.parametrize(("unit", "scale"), [("meter", 1e-3), ("micron", 1e3), ("mm", 1)])
def test_niftis_units_mean_what_they_do_to_itk(tmp_path, unit, scale):
    image = nibabel.Nifti1Image(texture((8, 6, 5)), np.diag([2 * scale, 3 * scale, 4 * scale, 1]))
    image.header.set_xyzt_units(unit)
    nibabel.save(image, tmp_path / "a.nii")
    source = sitk.ReadImage(tmp_path / "a.nii")
    np.testing.assert_allclose(np.diag(opened(tmp_path / "a.nii").affine)[:3], source.GetSpacing(), rtol=1e-6)
    augment(tmp_path / "a.nii", tmp_path / "out", [always("patch", size=3)], seed=3)
    patch = sitk.ReadImage(written(tmp_path / "out"))
    expected = sitk.Resample(source, patch, interpolator=sitk.sitkNearestNeighbor)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(patch), sitk.GetArrayFromImage(expected))


def test_a_big_endian_nifti_with_only_a_qform(tmp_path):
    affine, voxels = np.diag([-2.0, 3, 4, 1]), texture((4, 5, 6), "int16")
    image = nibabel.Nifti1Image(voxels, None, nibabel.Nifti1Header(endianness=">"))
    image.set_qform(affine, 1)
    nibabel.save(image, tmp_path / "a.nii.gz")
    scan = opened(tmp_path / "a.nii.gz")
    np.testing.assert_array_equal(scan.array[0], voxels)
    np.testing.assert_allclose(scan.affine, affine)


def test_nrrds_named_space_and_list_axis_are_honoured(tmp_path):
    header = (
        "NRRD0004\ntype: uchar\ndimension: 4\nspace: right-anterior-superior\nsizes: 2 3 4 5\n"
        "space directions: none (2,0,0) (0,3,0) (0,0,4)\nkinds: list domain domain domain\nencoding: raw\n"
        "space origin: (7,8,9)\n\n"
    )
    (tmp_path / "a.nrrd").write_bytes(header.encode() + bytes(range(120)))
    scan = opened(tmp_path / "a.nrrd")
    np.testing.assert_array_equal(scan.array, np.arange(120).reshape(5, 4, 3, 2).T)
    np.testing.assert_allclose(scan.affine[:3], [[2, 0, 0, 7], [0, 3, 0, 8], [0, 0, 4, 9]])


@pytest.mark.parametrize("compressor", ["JPEG", "JPEG2000"])
def test_losslessly_compressed_dicom(tmp_path, compressor):
    pixels = (texture((32, 40)) * 16).astype(np.uint16)
    sitk.WriteImage(sitk.GetImageFromArray(pixels), tmp_path / "a.dcm", True, compressor=compressor)
    assert b"1.2.840.10008.1.2.4." in (tmp_path / "a.dcm").read_bytes()
    np.testing.assert_array_equal(opened(tmp_path / "a.dcm").array[0].T, pixels)


def test_dicoms_pixel_spacing_gives_the_rows_first(tmp_path):
    image = sitk.GetImageFromArray(texture((6, 8), "uint16"))
    image.SetSpacing((0.5, 0.25))
    image.SetMetaData("0008|0016", "1.2.840.10008.5.1.4.1.1.2")
    image.SetMetaData("0008|0060", "CT")
    sitk.WriteImage(image, tmp_path / "a.dcm")
    assert re.search(rb"0?\.25\\0?\.5", (tmp_path / "a.dcm").read_bytes())
    np.testing.assert_allclose(abs(np.diag(opened(tmp_path / "a.dcm").affine)[:2]), [0.5, 0.25])


def test_an_inverted_radiograph_comes_out_with_bone_bright(tmp_path):
    pixels = texture((6, 8), "uint8")
    sitk.WriteImage(sitk.GetImageFromArray(pixels), tmp_path / "a.dcm")
    (tmp_path / "a.dcm").write_bytes((tmp_path / "a.dcm").read_bytes().replace(b"MONOCHROME2", b"MONOCHROME1"))
    np.testing.assert_array_equal(opened(tmp_path / "a.dcm").array[0].T, 255 - pixels)


def test_a_colour_tiff_of_floats(tmp_path):
    pixels = texture((5, 6, 3))
    sitk.WriteImage(sitk.GetImageFromArray(pixels, isVector=True), tmp_path / "a.tif")
    augment(tmp_path / "a.tif", tmp_path / "out", NOTHING)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(sitk.ReadImage(written(tmp_path / "out"))), pixels)


@pytest.mark.parametrize("colour", [255, (255, 255, 255), (255, 0, 0), (0, 128, 0)])
@pytest.mark.parametrize("quality", [50, 95])
def test_a_jpeg_mask_comes_out_with_two_values(tmp_path, colour, quality):
    mask = save_picture(tmp_path / "m.jpg", np.uint8(np.multiply.outer(DISC, colour)), quality=quality)
    augment(save_picture(tmp_path / "a.png", texture((64, 64), "uint8")), tmp_path / "out", NOTHING, mask)
    label = np.atleast_3d(Image.open(written(tmp_path / "out", "label")))
    assert len(np.unique(label.reshape(64 * 64, -1), axis=0)) == 2
    assert dice(label.any(2), DISC) > 0.99


@pytest.mark.parametrize(
    ("levels", "cause"),
    [((1, 1), "reach only"), ((128, 255), "several"), ((40, 255), "several"), ((215, 255), "several")],
)
def test_a_jpeg_mask_that_cannot_be_recovered_is_refused(tmp_path, levels, cause):
    with pytest.raises(InputError, match=cause):
        opened(save_picture(tmp_path / "m.jpg", np.uint8(DISC * np.repeat(levels, 32))), is_label=True)


def test_a_colour_mask_keeps_exactly_its_colours(tmp_path):
    colours = np.uint8([[0, 0, 0], [255, 0, 0], [0, 128, 255]])
    mask = save_picture(tmp_path / "m.png", colours[DISC * np.repeat([1, 2], 32)])
    augment(save_picture(tmp_path / "a.png", texture((64, 64), "uint8")), tmp_path / "out", "dermoscopy", mask)
    assert {colour for _, colour in Image.open(written(tmp_path / "out", "label")).getcolors()} == {
        *map(tuple, colours)
    }


@pytest.mark.parametrize("colours", [[(255, 255, 255), (255, 0, 0)], [(0, 0, 0, 255), (255, 0, 0, 255)]])
def test_a_colour_mask_is_padded_with_its_own_background(tmp_path, colours):
    mask = save_picture(tmp_path / "m.png", np.uint8(colours)[DISC * 1])
    image = save_picture(tmp_path / "a.png", texture((64, 64), "uint8"))
    augment(image, tmp_path / "out", [always("translation", distance=(3, 3), axes=0)], mask)
    np.testing.assert_array_equal(Image.open(written(tmp_path / "out", "label")), np.roll(Image.open(mask), 3, 1))


def nifti_header(*shape):
    header = nibabel.Nifti1Header()
    header.set_data_shape(shape)
    header["vox_offset"] = 352
    return header.binaryblock + bytes(4)


def huge_png():
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 90_000, 90_000, 8, 0, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", crc32(c)) for c in chunks
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.nii", nifti_header(30_000, 30_000, 30_000), "past the limit"),
        ("a.nii.gz", gzip.compress(nifti_header(30_000, 30_000, 30_000)), "past the limit"),
        ("a.nii.gz", gzip.compress(nifti_header(100, 100, 100)), "cut short"),
        (
            "a.nrrd",
            b"NRRD0004\ntype: short\ndimension: 3\nsizes: 9000 9000 9000\nencoding: raw\nendian: little\n\n",
            "past the limit",
        ),
        (
            "a.mha",
            b"NDims = 3\nDimSize = 9000 9000 9000\nElementType = MET_SHORT\nElementDataFile = LOCAL\n",
            "past the limit",
        ),
        ("a.png", huge_png(), "exceeds limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_header_that_asks_for_too_much_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        augment(tmp_path / name, tmp_path / "out", NOTHING)


def test_no_more_is_inflated_than_the_header_declares(tmp_path):
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(nifti_header(2, 2, 2) + bytes(50_000_000), 1))
    tracemalloc.start()
    assert opened(tmp_path / "a.nii.gz").array.shape == (1, 2, 2, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_flipped_bit_in_a_compressed_volume_is_noticed(tmp_path):
    content = bytearray(gzip.compress(nifti_header(8, 8, 8) + bytes(4 * 512), 0))
    content[-100] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(content)
    with pytest.raises(InputError, match="CRC"):
        opened(tmp_path / "a.nii.gz")


def test_only_as_many_scans_are_open_as_fit_in_memory(tmp_path, monkeypatch):
    (tmp_path / "ct.nii").write_bytes(nifti_header(512, 512, 1000))
    for gigabytes, expected in ((1, 1), (11, 2), (64, 12)):
        monkeypatch.setattr(resources, "available_memory", lambda gigabytes=gigabytes: gigabytes * 10**9)
        assert resources.scans_at_once(find_cases(tmp_path)) == expected
