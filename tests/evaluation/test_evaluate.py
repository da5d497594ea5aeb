import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from medaug_monai import InputError, evaluate
from medaug_monai.learning.checkpoints import load_tensors


@pytest.fixture
def listing(datalist, tmp_path):
    """A copy of the data, and a function that saves its changed datalist."""
    shutil.copytree(datalist.parent, tmp_path / "data")
    sections = json.loads(datalist.read_text())

    def save(name="list.json"):
        (tmp_path / "data" / name).write_text(json.dumps(sections))
        return tmp_path / "data" / name

    return sections, save


def test_the_arms_get_fair_steps_and_the_report_stands_alone(bundle, listing, tmp_path):
    datalist, out = listing[1]("a&b.json"), tmp_path / "out"
    results = evaluate(bundle, datalist, out, seeds=2, steps=30, settings={"rate": 0.02})
    steps = {path.parent.name: load_tensors(path)["steps"] for path in out.glob("runs/*0/checkpoint.pt")}
    assert steps == {"real_seed0": 60, "classic_seed0": 60, "synth_seed0": 30, "synth_real_seed0": 30}
    arms = results["tests"][0]["arms"]
    assert arms["classic"]["dice"]["mean"] > 0.9
    assert len(set(arms["classic"]["dice"]["by_seed"])) == 2
    assert json.loads((out / "results.json").read_text())["sentence"] == results["sentence"]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert results["sentence"] in page
    assert "a&amp;b.json" in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert evaluate(bundle, datalist, out, seeds=2, steps=30, settings={"rate": 0.02}) == results
    with pytest.raises(InputError, match="other results"):
        evaluate(bundle, datalist, out, seeds=2, steps=31)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("copy.tif", lambda image: image),
        ("copy.jpg", lambda image: image),
        ("copy.png", lambda image: image.transpose(Image.Transpose.ROTATE_90)),
    ],
)
def test_a_training_image_is_refused_under_any_name(bundle, listing, tmp_path, name, change):
    sections, save = listing
    seen = sections["training"].pop()  # now only the bundle knows it
    change(Image.open(tmp_path / "data" / seen["image"])).save(tmp_path / "data" / name, quality=95)
    sections["test"].append({"image": name, "label": seen["label"]})
    with pytest.raises(InputError, match=f"{name} .* the bundle"):
        evaluate(bundle, save(), tmp_path / "out", steps=1)
    assert not (tmp_path / "out").exists()


def test_a_training_group_is_refused(bundle, listing, tmp_path):
    sections, save = listing
    sections["test"][0]["group"] = sections["training"].pop()["group"]
    with pytest.raises(InputError, match=r"group 'person 3'.* the bundle"):
        evaluate(bundle, save(), tmp_path / "out", steps=1)


def test_the_segmenters_own_training_images_are_refused(bundle, listing, tmp_path):
    sections, save = listing
    sections["training"].append(sections["test"][0])
    with pytest.raises(InputError, match="the training section"):
        evaluate(bundle, save(), tmp_path / "out", steps=1)


def test_a_generator_that_saw_more_images_is_pointed_out(bundle, listing, tmp_path):
    sections, save = listing
    del sections["training"][1:]
    results = evaluate(bundle, save(), tmp_path / "out", minutes=0.05, seeds=1, also_test=[save("other.json")])
    assert (results["generator_only_images"], results["verdict"]) == (3, "cannot tell")
    assert np.equal(*[test["arms"]["real"]["auc"]["mean"] for test in results["tests"]])
    assert "favours the synthetic arms" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
