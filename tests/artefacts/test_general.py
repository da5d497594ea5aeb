import json

import numpy as np
import pytest
import SimpleITK as sitk
import torch
from artefacts.running import run
from hypothesis import given
from hypothesis import strategies as st
from monai.data import DataLoader, Dataset, MetaTensor
from monai.transforms import Compose, Invertd, RandSpatialCropSamplesd
from scipy import stats
from skimage import exposure

import medaug_monai as medaug
from helpers import KEYS, always, ball, located, pair, texture
from medaug_monai import Augmentd, InputError, invert, replay
from medaug_plugins.artefacts.partners import PartnerDataset

SHAPES = [(30, 27), (14, 18, 11)]


def apply(name, sample, seed=0, keys=KEYS, **arguments):
    result = Augmentd(keys, recipe=[always(name, **arguments)], record_key="record").set_random_state(seed)(sample)
    return result, json.loads(result["record"])["steps"][0]["drawn"]


def partnered(own, other):
    return own | {f"partner_{key}": value for key, value in other.items()}


def test_inversion():
    assert run("inversion", np.uint8([[[0, 10, 200]]]))[0].tolist() == [[[255, 245, 55]]]
    assert run("inversion", np.int16([[[-1000, 0, 400]]]))[0].tolist() == [[[400, -600, -1000]]]


def spot(shape, drawn):
    """For voxels of 1 x 2 x 1."""
    spacing = np.array([1, 2, 1])[: len(shape)]
    places = (np.indices(shape).T - drawn["centre"] * (np.array(shape) - 1)) * spacing
    return np.exp(-0.5 * (places**2).sum(-1).T / (drawn["extent"] * max(shape * spacing)) ** 2)


@pytest.mark.parametrize("shape", SHAPES)
def test_local_gamma_fades_scikit_images_gamma(shape):
    image = texture((2, *shape)) / 255
    result, drawn = run("local_gamma", located(image, (1, 2, 1)), gamma=2.5, value_range=(0, 1))
    np.testing.assert_allclose(
        result, image + spot(shape, drawn) * (exposure.adjust_gamma(image, 2.5) - image), atol=1e-5
    )


@pytest.mark.parametrize("shape", [*SHAPES, (300, 200)])
def test_local_contrast_is_about_the_spots_mean(shape):
    image = texture((2, *shape)) / 25 + 100 * np.linspace(0, 1, shape[-1], dtype=np.float32)
    result, drawn = run("local_contrast", located(image, (1, 2, 1)), factor=2)
    weights = spot(shape, drawn)
    expected = [(c - (mean := np.average(c, weights=weights))) * 2**weights + mean for c in image]
    np.testing.assert_allclose(result, expected, atol=1)


@pytest.mark.parametrize("shape", SHAPES)
def test_dropout_hides_boxes_under_air_and_leaves_the_label(shape):
    image, label = np.full((1, *shape), 40, np.int16), np.ones((1, *shape), np.uint8)
    image.flat[0] = -1000
    result, _ = apply("dropout", {"image": image, "label": label}, 3, count=1, size=0.25)
    assert (result["image"] != image).sum() == np.prod(np.ceil(np.divide(shape, 4)))
    assert set(np.unique(result["image"])) == {-1000, 40}
    assert result["label"].all()


def test_dropout_can_mark_what_it_hid():
    sample = pair(np.ones((1, 30, 30), np.uint8))
    result, _ = apply("dropout", sample, labels_in_boxes="fill", fill=7, label_fill=255)
    assert set(zip(result["image"].ravel(), result["label"].ravel(), strict=True)) == {(1, 1), (7, 255)}
    with pytest.raises(InputError, match="label_fill"):
        apply("dropout", sample, labels_in_boxes="fill", label_fill=-1)


@given(st.integers(0, 10_000), st.sampled_from([*SHAPES, (9, 1, 3)]), st.integers(1, 5))
def test_shuffled_tiles_take_their_labels_along_and_lose_nothing(seed, shape, tiles):
    ids = np.arange(np.prod(shape), dtype=np.int32).reshape(1, *shape)
    result, _ = apply("patch_shuffle", {"image": ids.astype(np.float32), "label": ids}, seed, tiles=tiles)
    np.testing.assert_array_equal(result["image"], result["label"])
    np.testing.assert_array_equal(np.sort(result["label"], None), ids.ravel())


def test_the_asked_share_of_tiles_moves_whole():
    ids = np.arange(16).reshape(4, 4).repeat(5, 0).repeat(6, 1)[None]
    label = apply("patch_shuffle", pair(ids), share=0.5)[0]["label"]
    assert (label != ids).mean() == 0.5
    np.testing.assert_array_equal(label, label[:, ::5, ::6].repeat(5, 1).repeat(6, 2))


@pytest.mark.parametrize("name", ["patch_shuffle", "cutmix", "mixup"])
def test_rearranged_anatomy_is_not_silently_inverted(name):
    one = {key: MetaTensor(texture((2, 16, 16)) / 255) for key in KEYS}
    pipeline = Compose([Augmentd(KEYS, recipe=[always("rotation"), always(name)], record_key="record")])
    result = pipeline(partnered(one, one))
    with pytest.raises(InputError, match="cannot be inverted"):
        invert(result, result["record"])
    with pytest.raises(RuntimeError) as error:
        Invertd("label", pipeline, orig_keys="label")(result)
    assert "cannot be inverted" in str(error.value.__cause__)


@pytest.mark.parametrize("name", ["patch_shuffle", "cutmix", "mixup"])
def test_a_label_cannot_be_left_out_of_a_rearrangement(name):
    with pytest.raises(InputError, match="all keys together"):
        Augmentd(KEYS, recipe=[{name: {"keys": "image"}}])


@pytest.mark.parametrize("shape", SHAPES)
def test_cutmix_pastes_image_and_label_together_and_weighs_the_class(shape):
    own = {"image": texture((2, *shape)), "label": np.full((1, *shape), 2, np.int32), "class": torch.tensor([1.0, 0])}
    other = {"image": -own["image"], "label": own["label"] + 16_777_215, "class": torch.tensor([0.0, 1])}
    result, _ = apply("cutmix", partnered(own, other), share=0.3, class_keys="class")
    pasted = result["label"] == 16_777_217
    assert pasted.mean() == pytest.approx(0.3, abs=0.03)
    np.testing.assert_array_equal(result["image"], np.where(pasted, other["image"], own["image"]))
    assert (result["label"][~pasted] == 2).all()
    np.testing.assert_allclose(result["class"], [1 - pasted.mean(), pasted.mean()], atol=1e-6)
    assert own["class"].tolist() == [1, 0]
    assert torch.equal(replay(partnered(own, other), result["record"])["class"], result["class"])


def one_hot_sample(seed, shape=(12, 10)):
    classes = np.random.default_rng(seed).integers(3, size=shape)
    return {"image": texture((1, *shape), seed=seed), "label": np.moveaxis(np.eye(3, dtype=np.float32)[classes], -1, 0)}


@pytest.mark.parametrize("shape", SHAPES)
def test_mixup_blends_images_and_one_hot_labels_alike(shape):
    own, other = one_hot_sample(0, shape), one_hot_sample(1, shape)
    result, drawn = apply("mixup", partnered(own, other), alpha=5)
    for key in KEYS:
        np.testing.assert_allclose(
            result[key], own[key] * (1 - drawn["weight"]) + other[key] * drawn["weight"], atol=1e-4
        )


def test_mixup_weights_follow_a_folded_beta():
    transform, rng = medaug.RandMixUpd(alpha=0.4), np.random.default_rng(0)
    weights = [transform.sample(rng, None)["weight"] for _ in range(2000)]
    assert stats.kstest(weights, lambda x: 2 * stats.beta.cdf(x, 0.4, 0.4)).pvalue > 0.01


def test_mixup_never_averages_class_numbers():
    def maps(one, other):
        return partnered(
            *({"image": texture((1, 8, 8)), "label": np.full((1, 8, 8), n, np.float32)} for n in (one, other))
        )

    for sample, choice in [(maps(0, 2), "one_hot"), (maps(0, 1), "one_hot"), (maps(0, 2), "binary")]:
        with pytest.raises(InputError, match="cannot blend 'label'"):
            apply("mixup", sample, label_maps=choice)
    result, drawn = apply("mixup", maps(0, 1), label_maps="binary")
    np.testing.assert_allclose(result["label"], drawn["weight"], atol=1e-7)
    assert not apply("mixup", maps(0, 2), label_maps="keep")[0]["label"].any()


@pytest.mark.parametrize("name", ["mixup", "cutmix"])
@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"diagnosis_label": 1}, {}, "diagnosis_label.* no longer match"),
        ({"diagnosis": 1, "partner_diagnosis": 0}, {}, "diagnosis.* no longer match"),
        ({"fov": np.ones((1, 12, 10))}, {}, "fov.* no longer match"),
        ({"class": 1, "partner_class": 2}, {"class_keys": "class"}, "one-hot"),
        ({"partner_image": texture((1, 12, 11))}, {}, "same crop"),
        ({"partner_label": np.ones((3, 12, 10))}, {}, "float64"),
        ({"partner_image": sitk.Image(12, 10, sitk.sitkFloat32)}, {}, "'partner_image' is an ITK image"),
        ({}, {"partner": "other_"}, "other_image"),
    ],
)
def test_a_mix_that_would_leave_something_wrong_is_refused(name, changes, arguments, message):
    with pytest.raises(InputError, match=message):
        apply(name, partnered(one_hot_sample(0), one_hot_sample(1)) | changes, **arguments)


def test_a_dataset_gives_new_partners_in_every_epoch_and_never_the_item_itself():
    cases = Dataset([pair(np.full((1, 8, 8), number, np.float32)) for number in range(6)])
    mixed = PartnerDataset(cases, medaug.RandCutMixd(KEYS, share=1, prob=1))
    loader = DataLoader(mixed, batch_size=6, num_workers=1, multiprocessing_context="fork")
    torch.manual_seed(0)
    batches = [next(iter(loader)) for _ in range(3)]
    partners = {tuple(batch["label"][:, 0, 0, 0].tolist()) for batch in batches}
    assert len(partners) == 3
    assert (np.array(list(partners)) != np.arange(6)).all()
    assert not any(key.startswith("partner") for key in batches[0])


def test_lists_of_patches_are_paired_patch_by_patch():
    cases = [[pair(np.full((1, 4, 4), first + n)) for n in (0, 1)] for first in (10, 20)]
    patches = PartnerDataset(cases, medaug.RandCutMixd(KEYS, share=1, prob=1))[0]
    assert [patch["label"].max() for patch in patches] == [20, 21]


def test_patches_can_be_drawn_after_the_mix():
    cases = [pair(np.full((1, 8, 8), number, np.float32)) for number in (1, 2)]
    transform = Compose([medaug.RandCutMixd(KEYS, share=1, prob=1), RandSpatialCropSamplesd(KEYS, 4, 3)])
    for items, count in [(cases, 3), ([[case] * 2 for case in cases], 6)]:
        patches = PartnerDataset(items, transform)[0]
        assert [patch["label"].min() for patch in patches] == [2] * count
        assert not any("partner_label" in patch for patch in patches)


@pytest.mark.parametrize(("shape", "dtype"), [((3, 60, 70), "uint8"), ((2, 40, 50, 30), "float32")])
def test_histogram_matching_agrees_with_scikit_image(shape, dtype):
    rng = np.random.default_rng(0)
    image = (1 + 253 * rng.beta(2, 4, shape)).astype(dtype)
    reference = (1 + 253 * rng.beta(np.arange(1, shape[0] + 1)[:, None, None], 1.5, (shape[0], 90, 80))).astype(dtype)
    result, _ = apply(
        "histogram_matching", {"image": image, "partner_image": reference}, keys="image", amount=1, value_range=(0, 255)
    )
    expected = [
        exposure.match_histograms(one.ravel(), other.ravel()) for one, other in zip(image, reference, strict=True)
    ]
    assert np.abs(result["image"].reshape(len(image), -1) - np.array(expected)).mean() < 2


def test_histogram_matching_keeps_the_background_and_the_range():
    image = np.where(ball((80, 80), 30), texture((1, 80, 80)) ** 2, -1000)
    result, _ = run("histogram_matching", image, amount=1, quantiles=[0, 1])
    np.testing.assert_array_equal(result == -1000, image == -1000)
    assert stats.kstest(result[image > -1000], stats.uniform(-1000, np.ptp(image)).cdf).statistic < 0.02


@pytest.mark.parametrize("ids", [(0, 1, 2), (0, -3, 16_777_217)])
def test_each_class_is_painted_with_a_gaussian_of_its_own(ids):
    label = np.repeat(np.int32(ids), 20).reshape(1, -1, 1, 1) * np.ones((1, 1, 30, 30), np.int32)
    sample = {"image": np.zeros((2, 60, 30, 30), np.float32), "label": label}
    image = apply("image_from_labels", sample, mean=(0.2, 0.8), std=0.03)[0]["image"].reshape(6, -1)
    np.testing.assert_allclose(image.std(1), 0.03, rtol=0.03)
    assert all(stats.kstest(stats.zscore(part), "norm").statistic < 0.01 for part in image)
    assert len(set(image.mean(1).round(3))) == 6
    assert 0.2 < image.mean(1).min() < image.mean(1).max() < 0.8


@pytest.mark.parametrize("encode", [lambda m: m, lambda m: np.vstack([1 - m, m])])
def test_a_sparse_labels_background_is_split_by_the_image(encode):
    mask, ramp = ball((40, 40), 5), np.arange(1600, dtype=np.float32).reshape(1, 40, 40)
    image = apply("image_from_labels", {"image": ramp, "label": encode(mask)}, std=0, background_classes=4)[0]["image"]
    assert len(np.unique(image[mask > 0])) == 1
    np.testing.assert_allclose(np.unique(image[mask == 0], return_counts=True)[1], (mask == 0).sum() / 4, atol=2)


def test_painting_needs_classes():
    with pytest.raises(InputError, match="needs a label"):
        run("image_from_labels", texture((1, 8, 8)))
    with pytest.raises(InputError, match="fractions"):
        apply("image_from_labels", pair(texture((1, 8, 8))))
