import io
from itertools import product

import numpy as np
import pytest
from artefacts.running import run
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from scipy.interpolate import BPoly, RegularGridInterpolator
from skimage import color, data, exposure

from helpers import located, texture
from medaug_monai import InputError


def plain_clahe(image, tiles, limit):
    """For uint8 whose sides are multiples of `tiles`."""
    sides = np.array(image.shape) // tiles
    tables = np.empty((*[tiles] * image.ndim, 256))
    for tile in product(range(tiles), repeat=image.ndim):
        counts = np.bincount(
            image[tuple(map(slice, tile * sides, (np.array(tile) + 1) * sides, strict=False))].ravel(), minlength=256
        )
        kept = np.minimum(counts, limit * counts.mean())
        tables[tile] = 255 * np.cumsum(kept + (counts - kept).mean()) / counts.sum()
    places = (((np.indices(image.shape).T + 0.5) / sides - 0.5).T).clip(0, tiles - 1)
    return RegularGridInterpolator([np.arange(size) for size in tables.shape], tables)((*places, image))


@pytest.mark.parametrize("shape", [(60, 48), (15, 24, 18)])
def test_clahe_is_the_plain_algorithm(shape):
    image = np.random.default_rng(0).normal(100, 12, (1, *shape)).astype(np.uint8)
    expected = plain_clahe(image[0], 3, 2.5)
    np.testing.assert_allclose(run("clahe", image, tiles=3, clip_limit=2.5)[0][0], expected, atol=0.501)
    result, _ = run("clahe", image * 10.0 - 1000, tiles=3, clip_limit=2.5, value_range=(-1000, 1550))
    np.testing.assert_allclose((result[0] + 1000) / 10, expected, atol=0.01)


def test_clahe_with_one_tile_and_no_limit_is_scikit_images_equalisation():
    image = data.camera()[None, ::4, ::4]
    np.testing.assert_allclose(
        run("clahe", image, tiles=1, clip_limit=256)[0], 255 * exposure.equalize_hist(image), atol=0.501
    )


def test_clahe_keeps_colour_and_fine_levels():
    image = texture((3, 40, 40), "float64")
    np.testing.assert_allclose(np.diff(run("clahe", image)[0], axis=0), np.diff(image, axis=0), atol=1e-9)
    ramp = np.arange(4096, dtype=np.float32).reshape(1, 64, 64) ** 2
    assert (np.diff(run("clahe", ramp, tiles=1)[0].ravel()[20:]) > 0).all()


@given(st.floats(-1 / 3, 1 / 3), st.floats(-1 / 3, 1 / 3))
def test_a_tone_curve_is_a_rising_bezier_curve(shadows, highlights):
    ramp = np.linspace(0, 1, 100).reshape(1, 10, 10)
    result, _ = run("tone_curve", ramp * 2000 - 1000, shadows=(shadows,) * 2, highlights=(highlights,) * 2)
    curve = BPoly([[0], [1 / 3 + shadows], [2 / 3 + highlights], [1]], [0, 1])
    np.testing.assert_allclose(result, curve(ramp) * 2000 - 1000, atol=1e-6)
    assert (np.diff(result.ravel()) > 0).all()


@pytest.mark.parametrize("shape", [(41, 30), (41, 12, 9)])
def test_uneven_light_is_a_slope_and_a_vignette_in_millimetres(shape):
    image, spacing = texture((2, *shape)), np.array([1, 1.2, 3])[: len(shape)]
    result, drawn = run("uneven_light", located(image, (1, 1.2, 3)), gradient=0.4, vignette=0.3, value_range=(0, 255))
    places = (np.indices(shape).T - drawn["centre"] * (np.array(shape) - 1)) * spacing / 20.5
    np.testing.assert_allclose(
        result, image * np.exp(places @ drawn["slopes"] - 0.3 * (places**2).sum(-1)).T, rtol=1e-5
    )
    assert np.linalg.norm(drawn["slopes"]) == pytest.approx(0.4)


@given(
    st.lists(st.integers(1, 23), min_size=2, max_size=3),
    st.integers(1, 2),
    st.sampled_from(["uint8", "int16", "float64"]),
)
def test_the_median_is_scipys(shape, radius, dtype):
    image = (texture((2, *shape)) - 120 * (dtype != "uint8")).astype(dtype)
    expected = ndimage.median_filter(image, 2 * radius + 1, mode="nearest", axes=range(1, image.ndim))
    np.testing.assert_array_equal(run("median_blur", image, radius=radius)[0], expected)


@pytest.mark.parametrize(("shape", "radius"), [((1, 9, 1300), 1), ((2, 6, 33, 41), 1), ((1, 12, 700), 4)])
def test_the_median_is_scipys_where_a_layer_takes_several_runs(shape, radius):
    image = texture(shape) - 120
    expected = ndimage.median_filter(image, 2 * radius + 1, mode="nearest", axes=range(1, image.ndim))
    np.testing.assert_array_equal(run("median_blur", image, radius=radius)[0], expected)


def test_a_median_of_25_is_right_for_every_count_of_ones_in_its_columns():
    """A network of comparisons that is right for zeros and ones is right for all values."""
    counts = np.array(list(product(range(6), repeat=5)))
    boxes = np.random.default_rng(0).permuted(np.arange(5)[:, None] < counts.ravel(), axis=0).astype(np.uint8)
    np.testing.assert_array_equal(run("median_blur", boxes[None], radius=2)[0][0, 2, 2::5], counts.sum(1) > 12)


@pytest.mark.parametrize(("spacing", "box"), [((1, 1, 5), (5, 5, 1)), ((5, 2, 2), (1, 3, 3)), ((0.5, 1, 2), (9, 5, 3))])
def test_the_medians_box_is_in_millimetres(spacing, box):
    image = texture((1, 20, 17, 9))
    result, _ = run("median_blur", located(image, spacing), radius=2, units="mm")
    np.testing.assert_array_equal(result[0], ndimage.median_filter(image[0], box, mode="nearest"))


@given(st.integers(0, 10_000), st.floats(6, 16), st.sampled_from([(23, 23), (21, 21, 21)]))
def test_motion_blur_spreads_a_point_evenly_along_its_path(seed, length, shape):
    point, centre = np.zeros((1, *shape), np.float32), np.array(shape) // 2
    point[0, *centre] = 1
    result, drawn = run("motion_blur", point, seed, length=length)
    places, weights = np.indices(shape).reshape(len(shape), -1).T - centre, result.ravel()
    assert weights.min() > -1e-6
    assert weights.sum() == pytest.approx(1)
    np.testing.assert_allclose(weights @ places, 0, atol=1e-5)
    np.testing.assert_allclose(weights * places.T @ places, np.outer(drawn["path"], drawn["path"]) / 12, atol=0.3)


@pytest.mark.parametrize("shape", [(70, 45), (9, 3), (8, 9, 12)])
def test_motion_blur_is_a_convolution_that_repeats_the_edges(shape):
    point, image = np.pad(np.ones([1] * len(shape), np.float32), 6)[None], texture((1, *shape), "uint8")
    expected = ndimage.convolve(image[0].astype(float), run("motion_blur", point, length=9)[0][0], mode="nearest")
    np.testing.assert_allclose(run("motion_blur", image, length=9)[0][0], expected, atol=0.501)


def saved_and_opened(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def test_jpeg_gives_what_a_saved_file_holds():
    pixels = data.immunohistochemistry()[:50, :70]
    expected = np.moveaxis(saved_and_opened(pixels, 30), -1, 0)
    image = np.moveaxis(pixels, -1, 0)
    np.testing.assert_array_equal(run("jpeg", image, quality=30)[0], expected)
    result, _ = run("jpeg", image * 4.0 - 500, quality=30, value_range=(-500, 520))
    np.testing.assert_allclose(result, expected * 4.0 - 500)


@given(st.sampled_from([1, 3]), st.integers(1, 70), st.integers(1, 70), st.integers(1, 99), st.booleans())
def test_jpeg_agrees_with_libjpeg_in_every_pixel(channels, height, width, quality, is_black_and_white):
    image = np.random.default_rng(quality).integers(256, size=(channels, height, width), dtype=np.uint8)
    image = image // 128 * 255 if is_black_and_white else image
    expected = saved_and_opened(np.moveaxis(image, 0, -1) if channels == 3 else image[0], quality)
    np.testing.assert_array_equal(np.moveaxis(run("jpeg", image, quality=quality)[0], 0, -1), np.atleast_3d(expected))


@pytest.mark.parametrize("axis", range(3))
def test_jpeg_compresses_a_volumes_slices(axis):
    volume = texture((2, 20, 11, 17), "uint8")
    result, _ = run("jpeg", located(volume, np.roll((4, 1, 1), axis)), quality=30)
    expected = [saved_and_opened(picture, 30) for picture in np.moveaxis(volume[1], axis, 0)]
    np.testing.assert_array_equal(result[1], np.stack(expected, axis))


def test_stain_scales_each_dye_of_a_slide_made_by_beer_lambert():
    dyes = np.random.default_rng(0).uniform(0.1, 1.5, (20, 20, 2))

    def slide(amounts):
        return (256 * np.exp(-amounts @ color.rgb_from_hed[:2]) - 1).T

    result, drawn = run("stain", slide(dyes), factor=(0.5, 1.5), shift=0.1, value_range=(0, 255))
    np.testing.assert_allclose(result, slide(dyes * drawn["factors"] + drawn["shifts"]), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("stain", {}, "needs RGB"),
        ("median_blur", {"radius": (0, 14)}, "729"),
        ("motion_blur", {"length": 1e6}, "1,000"),
    ],
)
def test_what_cannot_be_done_is_refused(name, arguments, message):
    with pytest.raises(InputError, match=message):
        run(name, texture((1, 9, 9)), **arguments)
