import numpy as np
import pytest
import torch
from monai.data import DataLoader, Dataset
from monai.transforms import LoadImaged
from PIL import Image

from helpers import KEYS, always, blobs, dice, located, manifest
from medaug_monai import Augmentd, InputError, RandLabelToImaged, RandTwoStaged, SyntheticPairs, generate, replay

RETINA = "retina_two_stage"


def sample(shape=(96, 128)):
    image, label = blobs(0, shape)
    return {"image": image.T.copy(), "label": label.T[None].copy()}


def new_pair(data, **arguments):
    return RandTwoStaged(KEYS, prob=1, **arguments).set_random_state(0)(data)


def test_the_vessels_lie_where_the_label_says():
    pair = new_pair(sample((480, 600)))
    green, vessels = pair["image"][1].astype(float), pair["label"][0] > 0
    assert set(np.unique(pair["label"])) == {0, 255}
    assert 0.03 < vessels.mean() < 0.15
    darkness = {
        shift: green[np.roll(vessels, shift, (0, 1))].mean() for shift in [(0, 0), (3, 0), (-3, 0), (0, 3), (0, -3)]
    }
    assert min(darkness, key=darkness.get) == (0, 0)


@pytest.mark.parametrize(("dtype", "scale"), [("float32", 1), ("float64", 1 / 255), ("uint16", 257)])
def test_it_takes_the_samples_scale(dtype, scale):
    scaled = sample() | {"image": (sample()["image"].astype(float) * scale).astype(dtype)}
    np.testing.assert_allclose(new_pair(scaled)["image"] / scale, new_pair(sample())["image"], atol=0.51)


def test_it_takes_the_samples_axis_order():
    upright, rows_first = new_pair(sample()), {key: array.swapaxes(1, 2) for key, array in sample().items()}
    swapped = np.eye(4)[[1, 0, 2, 3]]
    by_affine = new_pair({key: located(array, affine=swapped) for key, array in rows_first.items()})
    for result in (by_affine, new_pair(rows_first, horizontal_axis=1)):
        for key in KEYS:
            np.testing.assert_array_equal(np.asarray(result[key]).swapaxes(1, 2), upright[key])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"image": np.linspace(-2, 3, 3 * 128 * 96).reshape(3, 128, 96)}, "value_range"),
        ({"image": np.full((3, 128, 96), -1000, np.int16)}, "value_range"),
        ({"image": np.zeros((1, 128, 96), np.uint8)}, "channels"),
        ({"label": np.resize([0, 1, 2], (1, 128, 96))}, "classes"),
        ({"label": np.ones((2, 128, 96))}, "one-hot"),
        ({"label": np.ones((1, 64, 48))}, "grids"),
        ({"fov_mask": np.ones((1, 128, 96))}, "fov_mask"),
        ({"weights": np.ones((1, 128, 96))}, "weights"),
        ({"class_label": 1}, "class_label"),
        ({"image": np.ones((3, 8, 8, 8)), "label": np.ones((1, 8, 8, 8))}, "2D"),
    ],
)
def test_what_it_cannot_serve_is_refused(change, named):
    with pytest.raises(InputError, match=named):
        new_pair(sample() | change)


def test_a_label_left_out_of_the_keys_is_refused():
    with pytest.raises(InputError, match="label"):
        RandTwoStaged("image", prob=1)(sample())
    with pytest.raises(InputError, match="label"):
        RandLabelToImaged("image", prob=1)(sample())


def test_one_label_gives_many_images_in_its_own_field_of_view():
    pair, transform = new_pair(sample((128, 128))), RandLabelToImaged(KEYS, prob=1).set_random_state(0)
    pair["image"][:, :40], pair["label"][:, :40] = 0, 0
    results = [transform(pair) for _ in range(6)]
    assert np.std([result["image"][:, 50:100, 40:90].mean() for result in results]) > 5
    for result in results:
        np.testing.assert_array_equal(result["label"], pair["label"])
        assert dice(result["image"][0] > 8, pair["image"][0] > 8) > 0.97


def test_it_fuses_and_replays_in_workers(bundle):
    steps = [always("two_stage", bundle=bundle), always("rotation"), always("label_to_image", bundle=bundle)]
    transform = Augmentd(KEYS, recipe=[*steps, always("patch", size=24)], record_key="record")
    batches = list(DataLoader(Dataset([sample()] * 4, transform), num_workers=2, timeout=60))
    assert len({batch["image"].numpy().tobytes() for batch in batches}) == 4
    np.testing.assert_array_equal(replay(sample(), batches[3]["record"][0])["image"], batches[3]["image"][0])


def test_the_dataset_holds_what_generate_writes(bundle, tmp_path):
    generate(bundle, tmp_path, 3, seed=4)
    pairs, load = SyntheticPairs(bundle, 3, seed=4), LoadImaged(KEYS, ensure_channel_first=True)
    for pair, line in zip(pairs, manifest(tmp_path), strict=True):
        written = load({key: tmp_path / line[key] for key in KEYS})
        assert all(torch.equal(pair[key], written[key]) for key in KEYS)


def test_a_label_from_a_wider_camera_gets_no_vessel_on_black(tmp_path):
    label = np.zeros((128, 128), np.uint8)
    label[4:8, 4:124] = label[4:124, 62:66] = 255
    Image.fromarray(label).save(tmp_path / "label.png")
    generate(RETINA, tmp_path / "out", 1, labels=tmp_path / "label.png")
    image = np.asarray(Image.open(tmp_path / "out" / manifest(tmp_path / "out")[0]["image"]))
    assert (image[9:12, 16:28, 0] > 10).mean() > 0.9
    assert image[-4:, :4].max() == 0
