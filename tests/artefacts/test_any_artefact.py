"""What holds for all of the plugin's transforms, beyond `check_transform`."""

import numpy as np
import pytest
import torch

from helpers import KEYS, ball, located, texture
from medaug_monai import Augmentd, InputError, replay
from medaug_monai.registry import installed
from medaug_monai.transforms import values
from medaug_plugins.artefacts import fields, medaug_transforms, signal
from medaug_plugins.artefacts.mri import motion

EVERY = pytest.mark.parametrize("name", medaug_transforms())


def build(name, keys=KEYS, seed=0, **arguments):
    cls = installed().transforms[name].load()
    return cls(keys, **cls.example | arguments, prob=1).set_random_state(seed)


def sample_of(image):
    label = (texture((1, *image.shape[1:])) > 128).astype(np.uint8)
    return {"image": image, "label": label, "partner_image": image / 2, "partner_label": 1 - label}


@EVERY
def test_tiny_and_flat_images_work(name):
    for seed, shape in enumerate(
        [(1, 1), (1, 7), (7, 1), (2, 3), (1, 1, 1), (9, 8, 1), (1, 9, 8), (2, 1, 2), (3, 2, 5)]
    ):
        image = texture((3, *shape))
        result = build(name, seed=seed)(sample_of(located(image, (0.7, 0.7, 5))))["image"]
        assert result.shape == image.shape
        assert np.isfinite(result).all()


@EVERY
def test_one_nan_does_not_take_over_the_image(name):
    image = texture((3, 40, 40))
    image[0, 20, 20] = np.nan
    assert np.isfinite(build(name)(sample_of(image))["image"]).mean() > 0.95


@EVERY
def test_the_result_scales_with_the_images_units(name):
    image = texture((3, 30, 30), "float64")
    sample = sample_of(image)
    scaled = sample | {key: sample[key] * 8 - 1000 for key in ("image", "partner_image")}
    differences = np.abs(build(name)(scaled)["image"] - (build(name)(sample)["image"] * 8 - 1000))
    assert differences.max() < 0.5


@pytest.mark.parametrize("name", sorted(medaug_transforms().keys() - {"inversion"}))
@pytest.mark.parametrize("dtype", ["uint16", "int16", "float64"])
def test_zero_strength_is_exact_in_wider_dtypes(name, dtype):
    image = (texture((3, 12, 14), "float64") * 123.4).astype(dtype)
    sample = sample_of(image) | {"partner_image": image[::-1]}
    result = build(name, **installed().transforms[name].load().neutral)(sample)
    for key in KEYS:
        np.testing.assert_array_equal(result[key], sample[key], strict=True)


@EVERY
def test_bytes_get_the_floats_result_rounded_and_saturated(name):
    image = texture((3, 30, 30), "uint8")
    results = [
        build(name, value_range=(0, 255))(sample_of(pixels) | {"partner_image": pixels[::-1]})["image"]
        for pixels in (image, image.astype(np.float32))
    ]
    np.testing.assert_allclose(results[0], results[1].clip(0, 255), atol=0.51)


@pytest.mark.parametrize("name", ["bias_field", "depth_gain", "low_dose"])
@pytest.mark.parametrize("dtype", ["int16", "uint16", "int32"])
def test_wider_integers_saturate(name, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    image = np.rint(np.interp(texture((1, 30, 30)), (60, 160), (low, high)))
    result, exact = (build(name, seed=1)(sample_of(pixels))["image"] for pixels in (image.astype(dtype), image))
    assert exact.max() > high
    np.testing.assert_allclose(result, exact.clip(low, high), atol=0.5 + 1e-6 * (high - low), rtol=0)


@pytest.mark.parametrize(
    "name", ["spike", "low_counts", "speckle", "acoustic_shadow", "depth_gain", "reverberation", "motion"]
)
@pytest.mark.parametrize("shape", [(2, 150, 60), (1, 47, 40, 9)])
def test_working_in_parts_changes_nothing(name, shape, monkeypatch):
    curved = {"apex": 0.3} if hasattr(build(name), "apex") else {}
    sample = sample_of(texture(shape))
    expected = build(name, **curved)(sample)["image"]
    monkeypatch.setattr(signal, "_SLAB_VALUES", 700)
    monkeypatch.setattr(fields, "_PART_VALUES", 700)
    monkeypatch.setattr(motion, "_BLOCK_VALUES", 700)
    np.testing.assert_allclose(build(name, **curved)(sample)["image"], expected, atol=1e-3)


@EVERY
def test_a_tensor_that_stays_in_torch_gets_the_same(name, monkeypatch):
    sample = {key: torch.from_numpy(array) for key, array in sample_of(texture((3, 20, 24))).items()}
    expected = build(name, record_key="record")(sample)
    monkeypatch.setattr(values, "stays_in_torch", lambda tensor: True)
    for key in KEYS:
        torch.testing.assert_close(replay(sample, expected["record"])[key], expected[key], atol=0.01, rtol=0)


@pytest.mark.parametrize(
    "name", ["ghosting", "low_resolution", "thick_slices", "motion_blur", "median_blur", "gibbs", "motion"]
)
@pytest.mark.parametrize("shape", [(2, 20, 21), (1, 9, 10, 11)])
def test_a_constant_stays_that_constant(name, shape):
    np.testing.assert_array_equal(build(name)(sample_of(np.full(shape, -1000.1)))["image"], -1000.1)


@pytest.mark.parametrize("name", ["low_dose", "low_counts", "speckle", "image_from_labels"])
def test_two_images_get_independent_noise(name):
    image = np.full((1, 150, 150), 0.5, np.float32)
    sample = {"image": image, "image2": image, "label": np.zeros_like(image)}
    result = build(name, list(sample), value_range=(0, 1))(sample)
    assert abs(np.corrcoef(result["image"].ravel(), result["image2"].ravel())[0, 1]) < 0.1


def test_a_step_with_keys_of_its_own_leaves_the_other_images_and_clips_if_asked():
    sample = {"image": texture((1, 20, 20)), "image2": texture((1, 20, 20))}
    step = {"bias_field": {"keys": "image", "strength": 2, "clip": True, "prob": 1}}
    result = Augmentd(list(sample), recipe=[step]).set_random_state(1)(sample)
    np.testing.assert_array_equal(result["image2"], sample["image2"])
    assert (result["image"] == sample["image"].max()).sum() > 1
    assert result["image"].max() == sample["image"].max()


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [("ghosting", "intensity", 0.8), ("ghosting", "count", 1.5), ("jpeg", "quality", 0), ("gibbs", "keep", (0.5, 2))],
)
def test_an_argument_out_of_its_range_is_named(name, argument, value):
    with pytest.raises(InputError, match=argument):
        build(name, **{argument: value})


def test_the_synthseg_preset_paints_what_its_label_says():
    label = ball((40, 40, 40), 12)
    transform = Augmentd(KEYS, recipe="synthseg").set_random_state(0)
    results = [transform({"image": np.zeros_like(label), "label": label}) for _ in range(12)]
    agreement = [np.corrcoef(result["image"].ravel(), result["label"].ravel())[0, 1] for result in results]
    assert min(agreement) < -0.7 < 0.7 < max(agreement)


def test_the_pathology_preset_varies_the_stain_and_keeps_the_label_on_its_cell():
    label = ball((48, 48), 9, centre=(17, 28))
    image = np.where(label, np.uint8([80, 50, 140])[:, None, None], np.uint8([235, 180, 210])[:, None, None])
    transform = Augmentd(KEYS, recipe="pathology").set_random_state(0)
    results = [transform({"image": image, "label": label}) for _ in range(20)]
    assert np.ptp([np.median(result["image"][1]) for result in results]) > 15
    assert max(((result["image"][:1] < 158) != result["label"]).mean() for result in results) < 0.02
