import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image, ImageOps

from helpers import NOTHING, always, contents, save_picture, texture, written
from medaug_monai import InputError, augment

PIXELS = texture((6, 8, 4), "uint8")


def picture(mode):
    if mode == "I;16":
        return Image.fromarray(np.array([[300, 4095, 1000]], np.uint16))
    rgba = Image.fromarray(PIXELS)
    return rgba.convert("RGB").quantize(7) if mode == "P" else rgba.convert(mode)


FORMS = [(mode, suffix) for mode in ("L", "P", "1", "I;16", "RGB", "RGBA", "LA") for suffix in (".png", ".TIF")]
FORMS += [("P", ".gif"), ("L", ".gif"), ("F", ".tiff"), ("I", ".tif"), ("RGB", ".bmp"), ("P", ".bmp"), ("RGB", ".webp")]


@pytest.mark.parametrize(("mode", "suffix"), FORMS)
def test_no_change_keeps_values_mode_and_palette(tmp_path, mode, suffix):
    source = tmp_path / f"a{suffix}"
    picture(mode).save(source)
    (tmp_path / f"a_mask{suffix}").write_bytes(source.read_bytes())
    augment(source, tmp_path / "out", NOTHING, labels=tmp_path / f"a_mask{suffix}")
    for role in ("image", "label"):
        before, after = Image.open(source), Image.open(written(tmp_path / "out", role))
        assert (after.format, after.mode, after.getpalette()) == (before.format, before.mode, before.getpalette())
        np.testing.assert_array_equal(after, before)


@pytest.mark.parametrize(
    ("name", "dtype", "vector"), [("a.png", "uint16", True), ("a.tif", "uint16", True), ("a.tif", "int16", False)]
)
def test_deep_colour_and_stacks_are_not_truncated(tmp_path, name, dtype, vector):
    array = (texture((5, 6, 3)) * 100).astype(dtype)
    sitk.WriteImage(sitk.GetImageFromArray(array, isVector=vector), tmp_path / name)
    augment(tmp_path / name, tmp_path / "out", [always("mirror", axes=0)])
    result = sitk.GetArrayFromImage(sitk.ReadImage(written(tmp_path / "out")))
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, np.flip(array, 1 if vector else 2))


def test_axis_0_is_horizontal(tmp_path):
    augment(
        save_picture(tmp_path / "a.png", np.uint8([[0, 1, 2], [3, 4, 5]])), tmp_path / "out", [always("mirror", axes=0)]
    )
    assert np.asarray(Image.open(written(tmp_path / "out"))).tolist() == [[2, 1, 0], [5, 4, 3]]


def test_alpha_follows_geometry_and_skips_intensity(tmp_path):
    recipe = [
        always("mirror", axes=0),
        always("brightness", shift=(0.1, 0.1)),
        always("hue_saturation"),
        always("blur"),
    ]
    augment(save_picture(tmp_path / "a.png", PIXELS), tmp_path / "out", recipe)
    result = np.asarray(Image.open(written(tmp_path / "out")))
    np.testing.assert_array_equal(result[..., 3], PIXELS[:, ::-1, 3])
    assert result[..., :3].mean() > PIXELS[..., :3].mean() + 15


def reversed_palette(path, greys):
    image = Image.fromarray(255 - np.uint8(greys))
    image.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    image.save(path)
    return path


def test_a_palette_image_is_augmented_as_its_colours(tmp_path):
    source = reversed_palette(tmp_path / "a.png", [[0, 100, 200]])
    augment(source, tmp_path / "out", [always("brightness", shift=(10 / 255,) * 2)])
    assert np.asarray(Image.open(written(tmp_path / "out")).convert("L")).tolist() == [[10, 110, 210]]


def test_a_mask_with_white_first_in_its_palette_is_padded_with_black(tmp_path):
    image, mask = (
        save_picture(tmp_path / "a.png", np.uint8([[1, 2, 3]])),
        reversed_palette(tmp_path / "m.png", [[255, 0, 0]]),
    )
    augment(image, tmp_path / "out", [always("translation", distance=(1, 1), axes=0)], mask)
    assert np.asarray(Image.open(written(tmp_path / "out", "label")).convert("L")).tolist() == [[0, 255, 0]]


def test_a_one_bit_mask_can_take_an_ignore_label(tmp_path):
    image, mask = (
        save_picture(tmp_path / "a.png", np.uint8([[1, 2, 3]])),
        save_picture(tmp_path / "m.png", [[True, False, True]]),
    )
    augment(image, tmp_path / "out", [always("translation", distance=(1, 1), axes=0, label_fill=255)], mask)
    assert np.asarray(Image.open(written(tmp_path / "out", "label"))).tolist() == [[255, 1, 0]]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_no_patient_detail_is_carried_over(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x010E] = exif[0x013B] = "PATIENT-NAME"
    source = save_picture(tmp_path / f"a{suffix}", PIXELS[..., :3], exif=exif, comment=b"PATIENT-NAME")
    assert b"PATIENT-NAME" in source.read_bytes()
    augment(source, tmp_path / "out", NOTHING)
    assert not any(b"PATIENT" in content for content in contents(tmp_path / "out").values())


def rotated_by_exif(path, pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return save_picture(path, pixels, exif=exif)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("drawn_upright", [False, True])
def test_an_exif_turn_keeps_the_mask_on_its_image(tmp_path, orientation, drawn_upright):
    image = rotated_by_exif(tmp_path / "a.png", PIXELS[..., 0], orientation)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(image)))
    augment(
        image, tmp_path / "out", NOTHING, save_picture(tmp_path / "m.png", upright if drawn_upright else PIXELS[..., 0])
    )
    for role in ("image", "label"):
        np.testing.assert_array_equal(Image.open(written(tmp_path / "out", role)), upright)


def test_an_exif_turn_that_the_mask_may_or_may_not_share_is_refused(tmp_path):
    image, mask = rotated_by_exif(tmp_path / "a.png", PIXELS, 3), save_picture(tmp_path / "m.png", PIXELS[..., 0])
    with pytest.raises(InputError, match="EXIF"):
        augment(image, tmp_path / "out", NOTHING, mask)
