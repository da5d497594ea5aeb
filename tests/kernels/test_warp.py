import numpy as np
import pytest
import SimpleITK as sitk
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from helpers import DTYPES, texture
from medaug_monai import InputError
from medaug_monai.kernels import cpu, device
from medaug_monai.kernels.operations import Sampling

shapes = st.lists(st.integers(1, 14), min_size=2, max_size=3).map(tuple)
seeds = st.integers(0, 10_000)


def on_device(array, *arguments):
    return device.warp(torch.from_numpy(array.copy()), *arguments).numpy()


def random_sampling(rng, axes):
    matrix = np.c_[np.eye(axes) + rng.normal(0, 0.3, (axes, axes)), rng.normal(0, 2, axes)]
    return Sampling(matrix, tuple(rng.integers(1, 25, axes).tolist()))


def points_of(sampling):
    return (np.indices(sampling.shape).T @ sampling.matrix[:, :-1].T + sampling.matrix[:, -1]).T


def by_scipy(array, points, fill, order):
    """The expected values, and where rounding cannot tip a point over a voxel's edge."""
    inside = ((points.T >= -0.5) & (np.array(array.shape[1:]) - 0.5 > points.T)).T.all(0)
    values = np.stack([ndimage.map_coordinates(c.astype(float), points, order=order, mode="nearest") for c in array])
    return np.where(inside, values, fill), (np.abs(points % 1 - 0.5) > 1e-3).all(0)


@pytest.mark.parametrize("warp", [cpu.warp, on_device])
@given(shapes, st.sampled_from(DTYPES), st.booleans(), st.sampled_from(["plain", "crop", "fortran", "reversed"]), seeds)
def test_matches_scipy(warp, shape, dtype, nearest, layout, seed):
    array = texture((2, *shape), dtype, seed)
    views = {
        "plain": array,
        "crop": np.pad(array, 1)[(slice(1, -1),) * array.ndim],
        "fortran": np.asfortranarray(array),
        "reversed": np.flip(np.flip(array).copy()),
    }
    sampling = random_sampling(np.random.default_rng(seed), len(shape))
    expected, clear = by_scipy(array, points_of(sampling), 3, 0 if nearest else 1)
    result = warp(views[layout], sampling, 3, nearest)
    assert result.dtype == dtype
    tolerance = 0 if nearest else 0.01 + 0.5 * (array.dtype.kind != "f")
    np.testing.assert_allclose(result[:, clear], expected[:, clear], atol=tolerance, rtol=0)


@pytest.mark.parametrize("warp", [cpu.warp, on_device])
@given(st.integers(2, 3), seeds)
def test_offsets_are_interpolated_between_nodes(warp, axes, seed):
    rng = np.random.default_rng(seed)
    array, plain = texture((1, *[12] * axes)), random_sampling(rng, axes)
    steps = np.array([*rng.uniform(1, 4, axes - 1), 1])
    offsets = rng.normal(0, 1, (axes, *np.ceil((np.array(plain.shape) - 1) / steps).astype(int) + 1))
    nodes = (np.indices(plain.shape).T / steps).T
    dense = [ndimage.map_coordinates(part, nodes, order=1, mode="nearest") for part in offsets]
    expected, clear = by_scipy(array, points_of(plain) + dense, -1, 1)
    result = warp(array, Sampling(plain.matrix, plain.shape, offsets, tuple(steps)), -1, False)
    np.testing.assert_allclose(result[:, clear], expected[:, clear], atol=0.01)


@pytest.mark.parametrize("slices", [1, 3])
@given(seeds)
def test_thin_volumes_match_scipy(slices, seed):
    rng, shape, steps = np.random.default_rng(seed), (19, 22, slices), np.array([3, 2.5, 1])
    array = texture((2, *shape))
    matrix, offsets = np.eye(3, 4) + rng.normal(0, 0.02, (3, 4)), rng.normal(0, 0.3, (3, 7, 10, slices))
    nodes = (np.indices(shape).T / steps).T
    dense = [ndimage.map_coordinates(part, nodes, order=1, mode="nearest") for part in offsets]
    expected, clear = by_scipy(array, points_of(Sampling(matrix, shape)) + dense, -1, 1)
    result = cpu.warp(array, Sampling(matrix, shape, offsets, tuple(steps)), -1, False)
    np.testing.assert_allclose(result[:, clear], expected[:, clear], atol=0.01)


@given(st.sampled_from([(300, 290), (9, 40, 150)]), st.sampled_from(DTYPES), st.booleans(), seeds)
def test_tiles_join_without_a_seam(shape, dtype, nearest, seed):
    array, rng = texture((2, *shape), dtype), np.random.default_rng(seed)
    sampling = Sampling(np.eye(len(shape), len(shape) + 1) + rng.normal(0, 0.05, (len(shape), len(shape) + 1)), shape)
    expected, clear = by_scipy(array, points_of(sampling), 3, 0 if nearest else 1)
    np.testing.assert_allclose(cpu.warp(array, sampling, 3, nearest)[:, clear], expected[:, clear], atol=0.52)


@given(shapes, st.sampled_from([*DTYPES, "int64", "bool"]), st.booleans(), seeds)
def test_flips_turns_and_shifts_are_copies(shape, dtype, in_place, seed):
    rng, axes = np.random.default_rng(seed), len(shape)
    array, signs = texture((2, *shape), dtype), rng.choice([-1, 1], axes)
    if in_place:
        sampling = Sampling(np.c_[np.diag(signs), (signs < 0) * (np.array(shape) - 1.0)], shape)
    else:
        matrix = np.c_[np.eye(axes)[rng.permutation(axes)] * signs, rng.integers(-4, 14, axes)]
        sampling = Sampling(matrix, tuple(rng.integers(1, 40, axes).tolist()))
    result = cpu.warp(array, sampling, 0, False)
    np.testing.assert_array_equal(result, by_scipy(array, points_of(sampling), 0, 0)[0])
    assert not np.shares_memory(result, array)


def test_edges_match_itk():
    array, sampling = texture((1, 9, 11, 8)), random_sampling(np.random.default_rng(1), 3)
    transform = sitk.AffineTransform(sampling.matrix[:, :3].ravel(), sampling.matrix[:, 3])
    expected = sitk.Resample(sitk.GetImageFromArray(array[0].T), sampling.shape, transform, defaultPixelValue=-7)
    np.testing.assert_allclose(cpu.warp(array, sampling, -7, False)[0], sitk.GetArrayFromImage(expected).T, atol=0.01)


def test_a_matrix_with_nan_never_reaches_the_kernel():
    with pytest.raises(InputError, match="not finite"):
        cpu.warp(texture((1, 4, 4)), Sampling(np.full((2, 3), np.nan), (4, 4)), 0, False)
