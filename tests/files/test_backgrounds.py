import numpy as np
import pytest
from PIL import Image

from helpers import always, ball, manifest, save_picture, texture
from medaug_monai import augment

DISC = ball((32, 32), 8)[0] > 0
ON_WHITE = np.where(DISC, 0, 255).astype(np.uint8)


def shown(path):
    return np.asarray(Image.open(path).convert("RGB"))


def augmented(folder, masks, suffix=".png", recipe=None, **arguments):
    """The labels' files, by default after a shift of 3 px to the right."""
    (folder / "labels").mkdir()
    for number, mask in enumerate(masks):
        save_picture(folder / f"images/{number}.png", texture((32, 32), "uint8"))
        (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(folder / f"labels/{number}{suffix}")
    augment(folder, folder / "out", recipe or [always("translation", distance=(3, 3), axes=0, **arguments)])
    return [folder / "out" / line["label"] for line in manifest(folder / "out")]


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [*((mode, ".png") for mode in ("1", "L", "LA", "P", "RGB", "RGBA")), ("L", ".gif"), ("L", ".jpg")],
)
def test_a_mask_drawn_black_on_white_is_padded_with_white(tmp_path, caplog, mode, suffix):
    [label] = augmented(tmp_path, [Image.fromarray(ON_WHITE).convert(mode)], suffix)
    np.testing.assert_array_equal(shown(label)[..., 0], np.roll(ON_WHITE, 3, 1))
    assert "white is taken as their background" in caplog.text


@pytest.mark.parametrize("values", [np.uint8([255, 0, 100]), np.uint16([65535, 0, 7])])
def test_several_classes_on_white_keep_their_values(tmp_path, values):
    mask = values[DISC * np.repeat([1, 2], 16)]
    np.testing.assert_array_equal(Image.open(*augmented(tmp_path, [mask])), np.roll(mask, 3, 1))


@pytest.mark.parametrize("usual", [ON_WHITE, np.uint8([[255, 255, 255], [255, 0, 0]])[DISC * 1]])
def test_blank_and_crowded_masks_follow_their_data_set(tmp_path, usual):
    blank = np.full_like(usual, 255)
    crowded = blank.copy()
    crowded[1:] = 0
    for label in augmented(tmp_path, [usual, usual, blank, crowded]):
        assert (shown(label)[:, :3] == 255).all()


def test_a_white_lesion_that_fills_the_border_is_padded_with_black(tmp_path, caplog):
    for label in augmented(tmp_path, [~ON_WHITE, ~ON_WHITE, ON_WHITE, np.full_like(ON_WHITE, 255)]):
        assert not shown(label)[:, :3].any()
    assert not caplog.text


def test_a_doubtful_mask_keeps_black_and_says_so(tmp_path, caplog):
    mask = ON_WHITE.copy()
    mask[26:] = 0
    assert not shown(*augmented(tmp_path, [mask]))[:, :3].any()
    assert "black is taken as their background" in caplog.text


@pytest.mark.parametrize("fill", [0, 255])
def test_a_recipes_label_fill_is_what_is_written(tmp_path, fill):
    assert (shown(*augmented(tmp_path, [ON_WHITE], label_fill=fill))[:, :3] == fill).all()


def test_a_foreground_patch_finds_the_black(tmp_path):
    mask = np.full((32, 32), 255, np.uint8)
    mask[20, 9] = 0
    for label in augmented(tmp_path, [mask] * 3, recipe=[always("patch", size=4, foreground=1)]):
        assert shown(label).min() == 0
