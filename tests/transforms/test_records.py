import json

import numpy as np
import pytest
import torch
from monai.transforms import Compose, Invertd

from helpers import KEYS, always, ball, dice, located, pair, python, texture
from medaug_monai import Augmentd, InputError, RandMirrord, RandPatchd, invert, replay

RECIPE = [
    always("rotation"),
    always("elastic"),
    always("noise"),
    always("blur"),
    always("patch", size=20, foreground=1),
]
REPLAY = """
import sys, numpy, medaug_monai
result = medaug_monai.replay(dict(numpy.load("sample.npz")), sys.argv[1])
numpy.savez("again.npz", image=result["image"], label=result["label"])
"""


def test_a_record_replays_in_another_process_without_the_affine(tmp_path):
    arrays = {"image": texture((1, 30, 30, 12)), "label": ball((30, 30, 12), 5)}
    result = Augmentd(KEYS, recipe=RECIPE, record_key="r")({key: located(a, (1, 1, 3)) for key, a in arrays.items()})
    np.savez(tmp_path / "sample.npz", **arrays)
    python("-c", REPLAY, result["r"], cwd=tmp_path, check=True)
    again = np.load(tmp_path / "again.npz")
    assert all(np.array_equal(again[key], result[key]) for key in KEYS)


def test_a_record_replays_on_some_of_its_keys():
    sample = dict.fromkeys(["image", "image2", "label"], texture((1, 30, 30)))
    result = Augmentd(list(sample), recipe=RECIPE, record_key="r")(sample)
    np.testing.assert_array_equal(replay({"image2": sample["image2"]}, result["r"])["image2"], result["image2"])


def test_a_stored_record_of_version_1_keeps_its_meaning():
    steps = [
        {"name": "mirror", "arguments": {"swap_labels": [[1, 2]]}, "drawn": {"axes": [0]}},
        {"name": "translation", "arguments": {"units": "mm"}, "drawn": {"distance": [2, 0]}},
        {"name": "brightness", "arguments": {}, "drawn": {"shift": 0.5}},
    ]
    record = {"version": 1, "transform": "Augmentd", "images": ["image"], "labels": ["label"], "shape": [4, 1]}
    record |= {"affine": np.diag([2, 1, 1, 1]).tolist(), "steps": steps}
    result = replay(pair(np.array([[[4.0], [0], [2], [1]]])), json.dumps(record))
    assert (result["image"].ravel().tolist(), result["label"].ravel().tolist()) == ([1, 2, 3, 1], [0, 2, 1, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "version 2"), ({"shape": [9, 9]}, "shape"), ({"steps": [{"name": "os:system"}]}, "no transform")],
)
def test_a_record_that_does_not_fit_is_refused(change, message):
    sample = pair(texture((1, 4, 4)))
    record = json.loads(RandMirrord(KEYS, record_key="r")(sample)["r"])
    with pytest.raises(InputError, match=message):
        replay(sample, json.dumps(record | change))


@pytest.mark.parametrize("shape", [(48, 48), (40, 44, 40)])
@pytest.mark.parametrize("name", ["rotation", "mirror", "translation", "scaling", "shear", "elastic"])
def test_the_record_drives_the_inverse(shape, name):
    blob, transform = (
        ball(shape, 7, centre=(22, 19, 20)[: len(shape)]),
        Augmentd(KEYS, recipe=[always(name)], record_key="r"),
    )
    result = transform.set_random_state(0)(pair(blob))
    assert dice(invert({"label": result["label"]}, result["r"])["label"], blob) >= 0.95


def test_the_inverse_of_strong_warps_is_within_a_fraction_of_a_voxel():
    ramps = np.indices((90, 90), np.float32)
    recipe = [always("elastic", magnitude=6), always("rotation", degrees=40), always("elastic", magnitude=6)]
    transform = Augmentd("image", recipe=recipe).set_random_state(0)
    result = transform({"image": ramps})
    assert np.abs(result["image"] - ramps)[:, 25:65, 25:65].max() > 3
    assert np.abs(transform.inverse(result)["image"] - ramps)[:, 25:65, 25:65].max() < 0.3


def test_what_a_patch_never_saw_is_background_to_a_prediction_and_air_to_a_ct():
    patch = RandPatchd("image", size=4)
    result = patch({"image": located(np.full((1, 8, 8), -1000.0))})
    assert Invertd("pred", patch, orig_keys="image")(result | {"pred": located(np.ones((1, 4, 4)))})["pred"].sum() == 16
    assert (patch.inverse(result)["image"] == -1000).all()


def test_swapped_sides_come_back_in_predictions_but_the_image_is_left_alone():
    label = torch.tensor([1.0, 1, 0, 2]).reshape(1, 4, 1)
    pipeline = Compose([RandMirrord(KEYS, axes="LR", swap_labels=[(1, 2)], prob=1)])
    result = pipeline(pair(located(label.numpy())))
    result |= {
        "classes": result["label"].clone(),
        "scores": torch.cat([result["label"] == k for k in range(3)]).float(),
    }
    for through in KEYS:
        back = Invertd(["classes", "scores"], pipeline, orig_keys=through)(result)
        assert back["classes"].ravel().tolist() == back["scores"].argmax(0).ravel().tolist() == [1, 1, 0, 2]
    assert Invertd("image", pipeline)(result)["image"].ravel().tolist() == [1, 1, 0, 2]


def test_an_inverse_without_history_says_so():
    with pytest.raises(InputError, match="history"):
        RandMirrord("image").inverse({"image": located(np.ones((1, 4, 4)))})
