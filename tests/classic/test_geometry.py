import json
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import medaug_monai as medaug
from helpers import KEYS, always, ball, dice, located, on_image, pair, texture
from medaug_monai import Augmentd, InputError, RandElasticd, RandMirrord, RandPatchd, RandRotationd, RandTranslationd


def drawn(transform, sample, count):
    return [json.loads(transform(sample)["record"])["steps"] for _ in range(count)]


@pytest.mark.parametrize(("dtype", "top"), [("uint8", 7), ("float32", 7), ("int32", 16777217), ("int64", 2**60 + 1)])
def test_a_turned_mask_keeps_its_values(dtype, top):
    mask = np.random.default_rng(0).choice([0, 2, top], (1, 16, 16)).astype(dtype)
    turned = RandRotationd("label", degrees=(29, 29), prob=1)({"label": mask})["label"]
    assert (turned.dtype, set(turned.ravel().tolist())) == (dtype, {0, 2, top})


def test_rotation_matches_scipy():
    image = texture((1, 31, 31))
    expected = ndimage.rotate(image, 29, axes=(1, 2), reshape=False, order=1)
    inside = ball((31, 31), 14) > 0
    result = on_image(RandRotationd("image", degrees=(29, 29), prob=1), image)
    np.testing.assert_allclose(result[inside], expected[inside], atol=0.01)


@pytest.mark.parametrize(
    ("shape", "axis", "plane"), [((6, 6), None, (1, 2)), ((5, 6, 6), 0, (2, 3)), ((6, 5, 6), 1, (3, 1))]
)
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_quarter_turns_are_numpys(shape, axis, plane, turns):
    image = texture((2, *shape))
    transform = RandRotationd("image", degrees=(90 * turns,) * 2, axes=axis, prob=1)
    np.testing.assert_array_equal(on_image(transform, located(image, (0.7, 0.7, 0.7))), np.rot90(image, turns, plane))


def test_a_quarter_turn_of_odd_onto_even_sides_is_still_a_copy():
    image = texture((1, 5, 8))
    turned = on_image(RandRotationd("image", degrees=(90, 90), prob=1, fill=0), image)
    assert len(set(turned.ravel()) & set(image.ravel())) == np.count_nonzero(turned) == 25


def test_steps_are_uniform_and_count_a_whole_turn_once():
    transform = RandRotationd("image", degrees=180, step=45, prob=1, record_key="record").set_random_state(0)
    counts = Counter(steps[0]["drawn"]["degrees"][0] for steps in drawn(transform, {"image": texture((1, 4, 4))}, 800))
    assert sorted(counts) == list(range(-180, 180, 45))
    assert 70 < min(counts.values()) <= max(counts.values()) < 130


@pytest.mark.parametrize("axis", [0, 1])
def test_a_sphere_on_thick_slices_stays_a_sphere(axis):
    sphere = ball((48, 48, 13), 12, (1, 1, 4))
    result = RandRotationd(KEYS, degrees=(15, 15), axes=axis, prob=1)(pair(located(sphere, (1, 1, 4))))
    lengths = np.sqrt(np.linalg.eigvalsh(np.cov((np.argwhere(result["label"][0].numpy()) * (1, 1, 4)).T)))
    assert lengths.max() / lengths.min() < 1.15
    assert dice(result["label"], sphere) > 0.9


def test_a_sphere_on_a_tilted_gantry_stays_a_sphere():
    affine = np.array([[1, 0, 0, 0], [0, 1, 0.6, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    sphere = (np.linalg.norm((np.indices((41,) * 3).T - 20) @ affine[:3, :3].T, axis=-1).T < 12)[None].astype("f4")
    result = RandRotationd("label", degrees=(60, 60), prob=1)({"label": located(sphere, affine=affine)})
    assert dice(result["label"], sphere) > 0.96


@pytest.mark.parametrize("name", ["rotation", "translation", "shear", "elastic", "scaling"])
def test_a_single_slice_is_not_moved_out_of_its_plane(name):
    result = Augmentd("label", recipe=[always(name)]).set_random_state(0)({"label": ball((60, 60, 1), 15)})
    assert 0.75 < result["label"].sum() / ball((60, 60), 15).sum() < 1.3


def test_ct_is_padded_with_air():
    mask = np.pad(np.ones((1, 12, 12), np.float32), ((0, 0), (2, 2), (2, 2)))
    result = RandTranslationd(KEYS, distance=(6, 6), axes=0, prob=1)({"image": mask * 1040 - 1000, "label": mask})
    assert set(result["image"].ravel()) == {-1000, 40}
    assert result["label"].sum() == 96


def test_label_fill():
    transform = RandTranslationd("label", distance=(3, 3), axes=1, label_fill=255, prob=1)
    assert Counter(transform({"label": np.ones((1, 8, 8), np.uint8)})["label"].ravel()) == {255: 24, 1: 40}
    with pytest.raises(InputError, match="label_fill"):
        transform({"label": np.ones((1, 8, 8), np.int8)})


@pytest.mark.parametrize(("units", "distance"), [("mm", 4), ("voxels", 8), ("fraction", 0.2)])
def test_lengths_are_physical(units, distance):
    image = np.zeros((1, 10, 10), np.float32)
    image[0, 4, 4] = 1
    transform = RandTranslationd("image", distance=(distance,) * 2, axes=0, units=units, prob=1)
    assert np.argwhere(on_image(transform, located(image, (2, 0.5, 1)))).tolist() == [[0, 6, 4]]


def test_a_factor_above_one_enlarges():
    square = np.pad(np.ones((1, 12, 12), np.uint8), ((0, 0), (10, 10), (10, 10)))
    assert medaug.RandScalingd("label", factor=1.5, prob=1)({"label": square})["label"].sum() == 324


def test_shear_slides_one_axis_along_another():
    ramps = np.indices((21, 21), np.float32)
    result = on_image(medaug.RandSheard("image", amount=(0.2, 0.2), axes=(0, 1), prob=1), ramps)
    np.testing.assert_allclose(result[:, 10, 15], [9, 15], atol=1e-4)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("sign", [1, -1])
def test_left_and_right_swap_in_any_orientation(order, sign):
    affine = np.eye(4)[:, [*order, 3]] * (sign, sign, 1, 1)
    shape = [1] + [6 if world == 0 else 1 for world in order]
    sample = {"label": located(np.reshape([1, 1, 0, 0, 0, 2], shape), affine=affine)}
    for axes, expected in (("LR", [1, 0, 0, 0, 2, 2]), ("AP", [1, 1, 0, 0, 0, 2]), ("SI", [1, 1, 0, 0, 0, 2])):
        mirror = RandMirrord("label", axes=axes, swap_labels=[(1, 2)], prob=1)
        assert mirror(sample)["label"].ravel().tolist() == expected


def test_padding_is_not_swapped_and_images_never_are():
    recipe = [always("mirror", axes=0, swap_labels=[(1, 2)]), always("patch", size=(5, 1), label_fill=2, fill=9)]
    result = Augmentd(KEYS, recipe=recipe)(pair(np.array([[[1], [1], [0]]], np.uint8)))
    assert (result["label"].ravel().tolist(), result["image"].ravel().tolist()) == ([2, 0, 2, 2, 2], [9, 0, 1, 1, 9])


@pytest.mark.parametrize(("axes", "channels"), [(1, 1), (0, 3)])
def test_a_swap_that_cannot_work_is_refused(axes, channels):
    with pytest.raises(InputError, match="swap_labels"):
        RandMirrord("label", axes=axes, swap_labels=[(1, 2)], prob=1)({"label": np.ones((channels, 4, 4))})


def test_each_axis_flips_independently():
    transform = RandMirrord("image", prob=0.3, record_key="record").set_random_state(0)
    records = drawn(transform, {"image": texture((1, 2, 2))}, 1500)
    counts = Counter(tuple(steps[0]["drawn"]["axes"]) if steps else () for steps in records)
    shares = [counts[axes] / 1500 for axes in [(), (0,), (1,), (0, 1)]]
    np.testing.assert_allclose(shares, [0.49, 0.21, 0.21, 0.09], atol=0.035)


@given(
    st.sampled_from([(0.5, 0.5), (1, 2), (1, 1, 1), (0.7, 0.7, 3)]), st.sampled_from([None, 0.1, 9]), st.integers(0, 99)
)
def test_elastic_keeps_its_limit_and_never_folds(spacing, control, seed):
    axes = len(spacing)
    ramps = (np.indices((40,) * axes, float).T * spacing).T
    transform = RandElasticd("image", magnitude=3, spacing=control, units="mm", prob=1).set_random_state(seed)
    inner = (slice(None), *[slice(7, -7)] * axes)
    read_at = on_image(transform, located(ramps, (*spacing, 1)[:3]))[inner]
    assert 0.3 < np.linalg.norm(read_at - ramps[inner], axis=0).max() <= 3.001
    jacobian = np.array([np.gradient(part, *spacing) for part in read_at])
    assert np.linalg.det(jacobian.T).min() > 0


@given(st.lists(st.integers(2, 12), min_size=2, max_size=3), st.integers(1, 14), st.integers(0, 99))
def test_a_patch_keeps_every_voxel_where_it_was_in_the_world(shape, size, seed):
    affine = np.array([[0, -2, 0, 9], [1.5, 0, 0, -4], [0, 0, 3, 5], [0, 0, 0, 1]])
    sample = {"image": located(np.indices(shape, np.float32), affine=affine)}
    patch = RandPatchd("image", size=size, fill=-1).set_random_state(seed)(sample)["image"]
    start = np.linalg.solve(affine, patch.affine.numpy())[: len(shape), 3].round()
    real = patch.numpy()[0] >= 0
    assert patch.shape[1:] == (size,) * len(shape)
    assert real.sum() == np.minimum(shape, size).prod()
    np.testing.assert_array_equal(patch.numpy()[:, real], (np.indices(patch.shape[1:]).T + start).T[:, real])


@pytest.mark.parametrize("before", [[], [always("rotation", degrees=90), always("elastic"), always("mirror")]])
@pytest.mark.parametrize("radius", [1.5, 12])
def test_a_foreground_patch_holds_the_label(before, radius):
    sample = pair(ball((90, 90, 90), radius, centre=(25, 60, 40)))
    transform = Augmentd(KEYS, recipe=[*before, always("patch", size=6, foreground=1)]).set_random_state(0)
    assert all(transform(sample)["label"].any() for _ in range(10))


def test_a_foreground_patch_of_an_empty_label_is_still_a_patch():
    assert RandPatchd(KEYS, size=4, foreground=1)(pair(np.zeros((1, 9, 9))))["label"].shape == (1, 4, 4)


def test_crop_pad_blanks_image_and_label_and_a_later_turn_carries_the_blank():
    sample = {"image": texture((1, 10, 10)), "label": np.ones((1, 10, 10), np.uint8)}
    crop, turn = always("crop_pad", keep=0.6, fill=0), always("rotation", degrees=(90, 90))
    cropped, turned = (Augmentd(KEYS, recipe=steps).set_random_state(0)(sample) for steps in ([crop], [crop, turn]))
    assert cropped["label"].sum() == 36
    np.testing.assert_array_equal(cropped["image"], sample["image"] * cropped["label"])
    np.testing.assert_array_equal(turned["image"], np.rot90(cropped["image"], 1, (1, 2)))
