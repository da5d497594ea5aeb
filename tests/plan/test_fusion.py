import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.transforms import Compose
from scipy import ndimage

from helpers import DTYPES, KEYS, always, ball, dice, located, pair, texture
from medaug_monai import Augmentd, replay
from medaug_monai.kernels import cpu
from medaug_monai.transforms import values

INTENSITY = [
    always("brightness", shift=(0.3, 0.3)),
    always("brightness", shift=(-0.4, -0.4), clip=True),
    always("contrast", factor=1.7),
    always("gamma", gamma=0.6),
    always("blur", sigma=1),
    always("sharpen", radius=1, amount=2),
    always("hue_saturation", hue=(30, 30), saturation=0.5),
    always("mirror", axes=1),
]
GEOMETRY = [
    always("rotation", degrees=25),
    always("scaling", factor=(0.9, 1.2), isotropic=False),
    always("translation", distance=3),
    always("shear", amount=0.2),
    always("mirror"),
    always("elastic", magnitude=3),
    always("patch", size=60),
]
PIPELINE = [
    always(name) for name in ["rotation", "scaling", "mirror", "noise", "blur", "brightness", "contrast", "gamma"]
]


def one_by_one(sample, record):
    """Replays each step of a record as a call of its own."""
    for step in record["steps"]:
        sample = replay(sample, {**record, "shape": sample["image"].shape[1:], "steps": [step]})
    return sample


def fused_with_record(sample, recipe, seed=0):
    result = Augmentd(KEYS, recipe=recipe, record_key="record").set_random_state(seed)(sample)
    return result, json.loads(result["record"])


@given(st.lists(st.sampled_from(INTENSITY), min_size=1, max_size=5), st.sampled_from(DTYPES))
def test_fused_intensity_steps_equal_separate_transforms(recipe, dtype):
    sample = {"image": texture((3, 20, 18), dtype)}
    separate = Compose([Augmentd("image", recipe=[step]) for step in recipe])(sample)
    fused = Augmentd("image", recipe=recipe)(sample)
    np.testing.assert_allclose(fused["image"], separate["image"], atol=0.02)


@given(st.lists(st.sampled_from(GEOMETRY), min_size=2, max_size=4), st.integers(2, 3), st.integers(0, 99))
def test_fused_geometry_keeps_the_order(recipe, axes, seed):
    """Ramps survive interpolation, so they show where each voxel was read."""
    shape = (64,) * axes
    sample = {"image": np.indices(shape, np.float32), "label": ball(shape, 14)}
    fused, record = fused_with_record(sample, recipe, seed)
    separate = one_by_one(sample, record)
    middle = fused["label"][0] > 0
    np.testing.assert_allclose(fused["image"][:, middle], separate["image"][:, middle], atol=0.15)


@pytest.fixture
def passes(monkeypatch):
    seen = []
    for name in ("warp", "convolve", "pointwise", "statistics"):
        original = getattr(cpu, name)

        def counted(array, *arguments, name=name, original=original, **options):
            seen.extend([name] * (array.size == 40**3))
            return original(array, *arguments, **options)

        monkeypatch.setattr(cpu, name, counted)
    return seen


def test_all_geometry_is_one_resample_a_key(passes):
    Augmentd(KEYS, recipe=[*GEOMETRY[:-1], always("patch", size=20)])(pair(texture((1, 40, 40, 40))))
    assert passes.count("warp") == 2


def test_neighbouring_pointwise_steps_are_one_pass(passes):
    recipe = [always("brightness"), always("contrast"), always("gamma"), always("noise")]
    Augmentd("image", recipe=recipe)({"image": texture((1, 40, 40, 40))})
    assert passes == ["statistics", "pointwise"]


def test_a_patch_inside_the_image_does_not_read_the_rest(passes):
    sample = {"image": texture((1, 40, 40, 40)), "label": ball((40, 40, 40), 2)}
    Augmentd(KEYS, recipe=[always("patch", size=8, foreground=1), always("rotation"), always("gamma")])(sample)
    assert passes == ["warp", "warp"]


def test_what_an_intensity_step_cuts_off_is_lost_to_the_label_too():
    away, back = (always("translation", distance=(shift, shift), axes=0, fill=0) for shift in (3, -3))
    result = Augmentd(KEYS, recipe=[away, always("contrast", factor=1), back])(pair(np.ones((1, 8, 8), np.float32)))
    assert result["label"].sum() == 40
    np.testing.assert_array_equal(result["image"], result["label"])


def test_each_step_keeps_its_own_fill():
    steps = [always("translation", distance=(2, 2), axes=axis, label_fill=fill) for axis, fill in ((0, 5), (1, 9))]
    label = Augmentd("label", recipe=steps)({"label": np.ones((1, 4, 4), np.uint8)})["label"]
    assert label[0].tolist() == [[9, 9, 5, 5]] * 2 + [[9, 9, 1, 1]] * 2


def test_the_pipeline_takes_under_three_copies():
    sample = {"image": texture((1, 96, 96, 96)), "label": ball((96, 96, 96), 30).astype(np.uint8)}
    transform = Augmentd(KEYS, recipe=[always("elastic"), *PIPELINE])
    transform(sample)
    tracemalloc.start()
    with ThreadPoolExecutor(1) as thread:  # a new thread has no spare array yet
        thread.submit(transform, sample).result()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1 < peak / (sample["image"].nbytes + sample["label"].nbytes) <= 3


def test_a_result_is_never_reused_as_scratch():
    sample, transform = pair(texture((1, 30, 30))), Augmentd(KEYS, recipe=PIPELINE)
    kept = [(result, {key: result[key].copy() for key in KEYS}) for result in map(transform, [sample] * 6)]
    assert all(np.array_equal(result[key], copy[key]) for result, copy in kept for key in KEYS)


def test_the_number_of_threads_changes_nothing():
    sample, before, results = pair(texture((2, 100, 130, 140))), torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        results.append(fused_with_record(sample, [always("elastic"), *PIPELINE])[0])
    torch.set_num_threads(before)
    assert all(np.array_equal(results[0][key], results[1][key]) for key in KEYS)


cuda = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


@pytest.mark.parametrize("device", ["cpu", cuda])
@pytest.mark.parametrize("shape", [(3, 70, 64), (1, 64, 66, 62)])
def test_the_torch_path_gives_the_same_sample(monkeypatch, device, shape):
    image = ndimage.gaussian_filter(texture(shape), 1)
    sample = {"image": located(image), "label": located(ball(shape[1:], 14).astype(np.int16))}
    swap, patch = always("mirror", axes=0, swap_labels=[(1, 2)]), always("patch", size=40, foreground=1)
    recipe = [*GEOMETRY[:-1], always("crop_pad"), swap, patch, always("noise"), *INTENSITY]
    expected = fused_with_record(sample, recipe)[0]
    monkeypatch.setattr(values, "stays_in_torch", lambda tensor: True)
    result = fused_with_record({key: value.to(device) for key, value in sample.items()}, recipe)[0]
    assert result["image"].device.type == device
    assert ((result["image"].cpu() - expected["image"]).abs() > 0.1).float().mean() < 0.01
    assert dice(result["label"].cpu() == expected["label"].max(), expected["label"]) > 0.999
