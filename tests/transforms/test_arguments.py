import numpy as np
import pytest
import torch
from monai.transforms import RandFlipd

import medaug_monai as medaug
from helpers import KEYS, always, located, texture
from medaug_monai import Augmentd, InputError, RandGammad, RandNoised, RandRotationd


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("RandRotationd", {"prob": 50}, "prob"),
        ("RandRotationd", {"degres": 5}, "degres"),
        ("RandRotationd", {"degrees": (5, -5)}, "degrees"),
        ("RandRotationd", {"degrees": float("nan")}, "degrees"),
        ("RandRotationd", {"step": 90}, "step"),
        ("RandRotationd", {"axes": "up"}, "axes"),
        ("RandTranslationd", {"units": "cm"}, "units"),
        ("RandScalingd", {"factor": (-0.1, 0.1)}, "factor"),
        ("RandSheard", {"axes": 0}, "axes"),
        ("RandMirrord", {"swap_labels": [(1, 2), (2, 3)]}, "swap_labels"),
        ("RandPatchd", {"size": 0}, "size"),
        ("RandPatchd", {"size": 2.5}, "size"),
        ("RandNoised", {"kind": "gausian"}, "kind"),
        ("RandNoised", {"amount": 0.1}, "amount"),
        ("RandNoised", {"std": (0.2, 0.1)}, "std"),
        ("RandGammad", {"label_keys": "lable"}, "label_keys"),
        ("RandOneOfd", {"steps": ["blur"], "weights": [1, 2]}, "weights"),
        ("Augmentd", {}, "recipe"),
        ("Augmentd", {"steps": [RandFlipd("image")]}, "Compose"),
        ("Augmentd", {"steps": [RandRotationd("image")]}, "keys"),
    ],
)
def test_a_bad_argument_is_named_at_construction(name, arguments, named):
    with pytest.raises((InputError, TypeError), match=named):
        getattr(medaug, name)(KEYS, **arguments)


@pytest.mark.parametrize(
    "text",
    [
        "- noise:\n    std: 1e-2\n    prob: 1e0\n",
        "\ufeffversion: 1\r\nsteps:\r\n  - noise: {std: [1e-2, 1e-2]}\r\n",
        '[{"noise": {"std": 0.01}}]',
    ],
)
def test_yaml_numbers_are_numbers(tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(text, encoding="utf-8")
    for recipe in (tmp_path / "recipe.yaml", str(tmp_path / "recipe.yaml"), text):
        assert Augmentd(KEYS, recipe=recipe).steps[0].std == (0.01, 0.01)


BOMB = "- &a0 {one_of: [blur, blur]}\n" + "".join(f"- &a{n + 1} {{one_of: [*a{n}, *a{n}]}}\n" for n in range(40))


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("ctt", "did you mean 'ct'"),
        ("missing.yaml", "missing.yaml"),
        ([{"rotate": {}}], "did you mean 'rotation'"),
        ([{"rotation": {"degres": 3}}], "did you mean 'degrees'"),
        ([{"rotation": 15}], "rotation: arguments need names"),
        ([{"patch": {}}], "size"),
        ("- rotation:\n  degrees: 5\n", "indented"),
        ("- rotation: {degrees: 5, degrees: 50}\n", "'degrees' twice"),
        ("- rotation: {degrees: [1\n", "not valid YAML"),
        ("- !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        ({"version": 2, "steps": []}, "version 2"),
        (BOMB, "limit"),
        ("&a [{one_of: *a}]\n", "limit"),
    ],
)
def test_a_bad_recipe_names_its_cause(recipe, message):
    with pytest.raises(InputError, match=message):
        Augmentd(KEYS, recipe=recipe)


def test_labels_are_known_by_name_or_asked_for():
    assert RandGammad(["img_t1", "Image2", "tumour_seg", "mask"]).labels == ("tumour_seg", "mask")
    assert RandGammad("ct").labels == RandGammad(["t1", "t2"], label_keys=[]).labels == ()
    with pytest.raises(InputError, match="label_keys"):
        RandGammad(["image", "gt"])


def test_an_intensity_step_may_take_some_of_the_keys():
    sample = dict.fromkeys(["t1", "t2"], texture((1, 6, 6)))
    recipe = [always("one_of", steps=[always("noise")], keys="t2")]
    for transform in ({"steps": [RandNoised("t2", prob=1)]}, {"recipe": recipe}):
        result = Augmentd(["t1", "t2"], label_keys=[], **transform)(sample)
        assert [np.array_equal(result[key], sample[key]) for key in sample] == [True, False]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (located(np.ones((1, 16, 16)), (2, 2, 1)), r"'image' \(32, 32\) and 'label' \(16, 16\)"),
        (located(np.ones((1, 32, 32)), (-1, 1, 1)), "affines differ"),
        (np.ones((32, 32)), "channel-first"),
        (3, "channel-first"),
    ],
)
def test_a_label_off_the_images_grid_is_refused(label, message):
    with pytest.raises(InputError, match=message):
        RandRotationd(KEYS, prob=0)({"image": located(np.ones((1, 32, 32))), "label": label})


def test_missing_keys():
    sample = {"image": texture((1, 4, 4))}
    assert "label" not in RandRotationd(KEYS, prob=1, allow_missing_keys=True)(sample)
    with pytest.raises(KeyError, match="label"):
        RandRotationd(KEYS)(sample)


@pytest.mark.parametrize(("name", "arguments"), [("patch", {"size": 100_000}), ("blur", {"sigma": 1e9})])
def test_an_absurd_size_is_refused(name, arguments):
    with pytest.raises(InputError, match=r"limit|between"):
        Augmentd("image", recipe=[always(name, **arguments)])({"image": texture((1, 4, 4))})


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.int64])
def test_other_dtypes_come_back(dtype):
    sample = {"image": torch.arange(16).reshape(1, 4, 4).to(dtype), "label": torch.ones(1, 4, 4, dtype=torch.bool)}
    result = Augmentd(KEYS, recipe=[always("rotation", degrees=(90, 90)), always("blur")])(sample)
    assert (result["image"].dtype, result["label"].dtype) == (dtype, torch.bool)
    assert result["image"][0, 0, 0] > result["image"][0, 3, 0]
