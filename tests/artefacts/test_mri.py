from itertools import pairwise, product

import numpy as np
import pytest
from artefacts.running import run
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.transform import downscale_local_mean, resize

from helpers import ball, dice, located, texture

SHAPES = [(2, 24, 30), (1, 18, 24, 12)]


@pytest.mark.parametrize("shape", [*SHAPES, (1, 20, 1, 22), (1, 5, 50, 45)])
@pytest.mark.parametrize("strength", [0.3, 4])
def test_a_bias_field_is_the_exponential_of_a_cubic_with_the_asked_peak(shape, strength):
    image = texture(shape, "float64") - 1000
    result, _ = run("bias_field", image, strength=strength, value_range=(-1000, 0))
    logs = np.log((result + 1000) / (image + 1000))
    places = [
        np.linspace(-1, 1, size)[index.ravel()] for size, index in zip(shape[1:], np.indices(shape[1:]), strict=True)
    ]
    powers = [p for p in product(range(4), repeat=len(places)) if sum(p) <= 3]
    terms = np.array([np.prod([x**n for x, n in zip(places, p, strict=True)], 0) for p in powers]).T
    np.testing.assert_allclose(terms @ np.linalg.lstsq(terms, logs[-1].ravel())[0], logs[0].ravel(), atol=1e-4)
    assert np.abs(logs).max() == pytest.approx(strength, rel=0.03)


def test_a_bias_field_leaves_air_alone():
    image = ball((20, 20), 6) * 1040 - 1000
    result, _ = run("bias_field", image, strength=0.5)
    np.testing.assert_array_equal(result == -1000, image == -1000)


@pytest.mark.parametrize(("shape", "axis"), [(SHAPES[0], 0), (SHAPES[0], 1), (SHAPES[1], 1), (SHAPES[1], 2)])
def test_ghosts_are_a_periodic_loss_in_k_space(shape, axis):
    image = texture(shape)
    loss = np.where(np.arange(shape[axis + 1]) % 3, 1 - 0.2 * 3 / 2, 1)
    expected = np.fft.ifft(np.fft.fft(np.moveaxis(image, axis + 1, -1)) * loss).real
    result, _ = run("ghosting", image, intensity=0.2, count=2, axes=axis)
    np.testing.assert_allclose(np.moveaxis(result, axis + 1, -1), expected, atol=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_spikes_are_points_in_k_space(shape):
    image, axes = texture(shape), range(1, len(shape))
    result, drawn = run("spike", image, amplitude=0.1, count=3, value_range=(0, 250))
    spectrum = np.fft.fftn(image, axes=axes)
    for line, phase in zip(drawn["lines"], drawn["phases"], strict=True):
        spectrum[:, *line] += 25 * image[0].size * np.exp(2j * np.pi * phase)
    np.testing.assert_allclose(result, np.abs(np.fft.ifftn(spectrum, axes=axes)), atol=2e-3)


@pytest.mark.parametrize("shape", [*SHAPES, (2, 10, 128)])
def test_gibbs_ringing_is_a_cut_in_the_k_space_of_the_mirrored_image(shape):
    image, axes = texture(shape), range(1, len(shape))
    spectrum = np.fft.fftn(np.pad(image, [(0, 0), *((0, size) for size in shape[1:])], "symmetric"), axes=axes)
    for axis in axes:
        np.moveaxis(spectrum, axis, 0)[np.abs(np.fft.fftfreq(2 * shape[axis])) > 0.2499] = 0
    expected = np.abs(np.fft.ifftn(spectrum, axes=axes))[tuple(map(slice, shape))]
    np.testing.assert_allclose(run("gibbs", image, keep=0.5, value_range=(0, 250))[0], expected, atol=2e-3)


def test_an_edge_overshoots_by_the_gibbs_constant():
    edge = np.repeat(np.float32([0, 1]), 400)[None, :, None]
    assert run("gibbs", edge, keep=0.1)[0].max() == pytest.approx(1.0895, abs=0.003)


@pytest.mark.parametrize(("shape", "spacing"), [((40, 37), (1, 1.5)), ((26, 27, 24), (1, 1, 1.5))])
@pytest.mark.parametrize("seed", range(3))
def test_motion_composes_k_space_from_moved_copies(shape, spacing, seed):
    image, ndim = ball(shape, 6, centre=np.divide(shape, 2) + 1), len(shape)
    result, drawn = run("motion", located(image, (*spacing, 1)[:3]), seed, degrees=10, distance=2, count=3)
    spectrum, centre = np.fft.fftn(image[0]), (np.array(shape) - 1) / 2
    times = np.indices(shape)[drawn["axis"]] / shape[drawn["axis"]]
    for turn, shift, (start, stop) in zip(drawn["degrees"], drawn["distances"], pairwise(drawn["bounds"]), strict=True):
        back = Rotation.from_rotvec(turn, degrees=True).as_matrix()[:ndim, :ndim].T / np.array(spacing)[:, None]
        moved = ndimage.affine_transform(image[0], back * spacing, centre - back @ (centre * spacing + shift), order=1)
        spectrum = np.where((start <= times) & (times < stop), np.fft.fftn(moved), spectrum)
    np.testing.assert_allclose(result[0], np.abs(np.fft.ifftn(spectrum)), atol=1e-4)
    assert np.abs(result - image).max() > 0.02


@given(st.integers(0, 10_000), st.sampled_from([None, 0.02]))
def test_however_far_the_patient_moves_the_anatomy_stays_with_its_label(seed, gap):
    disc, dot = ball((64, 64), 12), ball((65, 65), 0.5)
    assert dice(run("motion", disc, seed, degrees=30, distance=15, gap=gap)[0] > 0.5, disc) > 0.9
    assert run("motion", dot, seed, degrees=30, distance=15, gap=gap)[0].argmax() == dot.argmax()


@pytest.mark.parametrize("shape", SHAPES)
def test_low_resolution_is_block_means_interpolated_back(shape):
    image = texture(shape)
    expected = resize(downscale_local_mean(image, (1, *[3] * (len(shape) - 1))), shape, order=1, mode="edge")
    np.testing.assert_allclose(run("low_resolution", image, voxel_size=3)[0], expected, atol=1e-3)


@pytest.mark.parametrize("size", [2, 40])
def test_low_resolution_is_the_same_on_long_rows_and_with_very_large_voxels(size):
    image = texture((1, 80, 1200))
    expected = resize(downscale_local_mean(image, (1, size, size)), image.shape, order=1, mode="edge")
    np.testing.assert_allclose(run("low_resolution", image, voxel_size=size)[0], expected, atol=1e-3)


def test_low_resolution_spares_an_axis_that_is_coarse_already():
    image = texture(SHAPES[1])
    expected = resize(downscale_local_mean(image, (1, 3, 3, 1)), image.shape, order=1, mode="edge")
    result, _ = run("low_resolution", located(image, (0.5, 0.5, 4)), voxel_size=1.5, units="mm")
    np.testing.assert_allclose(result, expected, atol=1e-3)


@given(st.integers(0, 10_000), st.floats(1.1, 6), st.integers(0, 2))
def test_thick_slices_shift_nothing_and_mix_one_axis_only(seed, thickness, axis):
    ramp = np.indices((40, 40, 40), np.float32)
    result, _ = run("thick_slices", ramp, seed, thickness=thickness, axes=axis)
    np.testing.assert_allclose(np.moveaxis(result - ramp, axis + 1, 0)[8:-8], 0, atol=0.15)
    np.testing.assert_array_equal(np.delete(result, axis, 0), np.delete(ramp, axis, 0))


def test_thick_slices_average_noise_down():
    noise = np.random.default_rng(0).normal(size=(1, 60, 60, 80)).astype(np.float32)
    # A mean of 8, less for voxels that two slices share, and 2/3 of that between two slices.
    assert 0.6 / 8 < run("thick_slices", noise, thickness=8, axes=2)[0][..., 8:-8].var() < 0.7 / 8


@pytest.mark.parametrize("seed", range(4))
def test_a_stack_of_slices_is_encoded_within_them(seed):
    stack = located(texture((1, 12, 6, 12)), (1, 5, 1))
    assert run("thick_slices", stack, seed)[1]["axis"] == 1
    assert 1 not in (run("ghosting", stack, seed)[1]["axis"], run("motion", stack, seed)[1]["axis"])
