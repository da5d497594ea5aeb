import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats
from skimage import color

from helpers import DTYPES, texture
from medaug_monai import ChannelLinear, Clip, Curve, HueSaturation, Linear, Noise, NoiseKind, Power, Separable
from medaug_monai.kernels import cpu, device

shapes = st.lists(st.integers(1, 20), min_size=2, max_size=3).map(tuple)


class OnDevice:
    def __getattr__(self, name):
        return lambda array, *more: np.asarray(getattr(device, name)(torch.from_numpy(array), *more))


both = pytest.mark.parametrize("backend", [cpu, OnDevice()], ids=["numba", "torch"])


def as_stored(values, dtype):
    return values if dtype.startswith("float") else values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)


@both
@given(shapes, st.sampled_from(DTYPES), st.lists(st.floats(0, 4), min_size=3, max_size=3), st.sampled_from([1, -1.5]))
def test_filter_matches_scipy(backend, shape, dtype, sigmas, mix):
    array, sigmas = texture((2, *shape), dtype), np.array(sigmas[: len(shape)])
    blurred = ndimage.gaussian_filter(array.astype(float), (0, *sigmas), mode="nearest")
    expected = as_stored(array + mix * (blurred - array), dtype)
    result = backend.convolve(array, Separable.gaussian(sigmas, mix))
    np.testing.assert_allclose(result, expected, atol=1e-3 + 0.5 * (array.dtype.kind != "f"), rtol=0)


def test_filter_strips_join_without_a_seam():
    array = texture((1, 3, 150, 700))
    expected = ndimage.gaussian_filter(array, (0, 1, 2, 1), mode="nearest")
    np.testing.assert_allclose(cpu.convolve(array, Separable.gaussian(np.array([1, 2, 1]))), expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(2, 37, 130, 171), (1, 1301, 1000)])
def test_threads_change_no_value(shape):
    array, blur = texture(shape), Separable.gaussian(np.full(len(shape) - 1, 2))
    operations, before, results = [Noise("rician", 0.1, 0, 255, 3), Power(2, 0, 255)], torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        results.append([cpu.convolve(array, blur), cpu.pointwise(array, operations), cpu.statistics(array)])
    torch.set_num_threads(before)
    np.testing.assert_equal(*results)


@given(st.sampled_from(["uint8", "int8"]), st.integers(181, 190), st.booleans())
def test_a_table_gives_what_the_formulas_give(dtype, side, in_place):
    array = np.random.default_rng(side).integers(256, size=(2, side, side), dtype=np.uint8).view(dtype)
    expected = as_stored(array * np.array([2, -1.0])[:, None, None] + 3, dtype)
    expected = as_stored(np.abs(expected) + np.arange(2)[:, None, None], dtype)
    operations = [ChannelLinear([2, -1], [3, 3]), Curve(lambda block: np.abs(block) + np.arange(2)[:, None])]
    np.testing.assert_array_equal(cpu.pointwise(array, operations, in_place), expected)


@both
@given(st.sampled_from(["float32", "float64"]), st.floats(0.1, 6))
def test_chain_matches_the_formulas(backend, dtype, exponent):
    array = texture((2, 300, 170), dtype)
    expected = np.clip(250 * (array.astype(float) / 250) ** exponent * 1.5 - 4, 0, 300)
    result = backend.pointwise(array, [Power(exponent, 0, 250), Linear(1.5, -4), Clip(0, 300)])
    np.testing.assert_allclose(result, expected, atol=1e-3 if dtype == "float32" else 1e-9, rtol=0)


@both
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "int32", "int64"])
def test_integers_saturate_between_operations(backend, dtype):
    result = backend.pointwise(np.ones((1, 2, 2), dtype), [Linear(1e20), Linear(0.5)])
    np.testing.assert_allclose(result, np.iinfo(dtype).max / 2, atol=0.5, rtol=1e-12)


@both
@given(st.floats(-180, 180), st.floats(0, 2))
def test_hue_and_saturation_match_scikit_image(backend, degrees, factor):
    array = texture((3, 9, 9)) / 255
    hsv = color.rgb2hsv(array, channel_axis=0)
    hsv[0], hsv[1] = (hsv[0] + degrees / 360) % 1, np.minimum(hsv[1] * factor, 1)
    result = backend.pointwise(array, [HueSaturation(degrees, factor, 0)])
    np.testing.assert_allclose(result, color.hsv2rgb(hsv, channel_axis=0), atol=1e-5)


@both
@pytest.mark.parametrize("bad", [None, np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("position", [0, 70_001])
def test_statistics_are_of_the_finite_values(backend, bad, position):
    array = texture((1, 300, 300)) - 100
    array.flat[position] = bad if bad is not None else 0
    finite = array[np.isfinite(array)].astype(float)
    np.testing.assert_allclose(backend.statistics(array), [finite.min(), finite.max(), finite.mean()], atol=1e-3)


def noisy(backend, kind, level, strength, seed=1):
    return backend.pointwise(np.full((2, 400, 400), level, np.float32), [Noise(kind, strength, 0, 1, seed)])


@both
@pytest.mark.parametrize(
    ("kind", "law"),
    [("gaussian", stats.norm(0.2, 0.1)), ("speckle", stats.norm(0.2, 0.02)), ("rician", stats.rice(2, scale=0.1))],
)
def test_noise_follows_its_law(backend, kind, law):
    assert stats.kstest(noisy(backend, kind, 0.2, 0.1).ravel(), law.cdf).pvalue > 0.001


@both
@pytest.mark.parametrize("photons", [0, 0.3, 3, 7.9, 8.1, 30, 100])
def test_poisson_counts_follow_the_law(backend, photons):
    counts = noisy(backend, "poisson", photons / 100, 0.1).ravel() * 100
    np.testing.assert_allclose(counts, counts.round(), atol=1e-3)
    observed = np.bincount(counts.round().astype(int)).cumsum() / counts.size
    np.testing.assert_allclose(observed, stats.poisson(photons).cdf(np.arange(len(observed))), atol=0.004)


@both
def test_salt_and_pepper_hit_their_share_evenly(backend):
    values, counts = np.unique(noisy(backend, "salt_and_pepper", 0.5, 0.1), return_counts=True)
    assert values.tolist() == [0, 0.5, 1]
    np.testing.assert_allclose(counts / counts.sum(), [0.05, 0.9, 0.05], atol=0.002)


def test_noise_is_white_and_differs_by_channel_and_seed():
    field, other = (noisy(cpu, "gaussian", 0, 1, seed) for seed in (1, 2))
    pairs = [(field[0], field[1]), (field, other)] + [(field, np.roll(field, lag)) for lag in (1, 2, 16, 400, 1024)]
    assert max(abs(np.corrcoef(one.ravel(), two.ravel())[0, 1]) for one, two in pairs) < 0.01


@pytest.mark.parametrize("kind", NoiseKind.__args__)
def test_both_backends_draw_the_same_noise(kind):
    array, noise = texture((2, 200, 200)), [Noise(kind, 0.1, 0, 255, 7)]
    assert (np.abs(cpu.pointwise(array, noise) - OnDevice().pointwise(array, noise)) > 0.02).mean() < 0.002
