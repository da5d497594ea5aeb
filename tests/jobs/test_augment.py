import json

import numpy as np
import pytest
from monai.data import load_decathlon_datalist
from monai.transforms import LoadImaged
from PIL import Image

from helpers import KEYS, NOTHING, ROOT, always, contents, manifest, python, save_picture, texture, written
from medaug_monai import InputError, augment, replay


@pytest.fixture
def run(tmp_path):
    for number, patient in enumerate(["p1", "p2"]):
        pixels = texture((12, 16), "uint8", number)
        save_picture(tmp_path / "x" / patient / "scan.png", pixels)
        save_picture(tmp_path / "y" / patient / "scan.png", pixels // 100)

    def run(out="out", recipe="xray", **options):
        augment(tmp_path / "x", tmp_path / out, recipe, tmp_path / "y", **{"copies": 5, **options})
        return tmp_path / out

    return run


def test_equal_names_in_two_folders_give_twenty_files(run):
    out = run()
    assert len([*out.glob("images/*"), *out.glob("labels/*")]) == 20
    listed = load_decathlon_datalist(out / "dataset.json")
    assert [entry["label"] for entry in listed] == [str(out / line["label"]) for line in manifest(out)]


def test_the_manifest_replays_through_monais_loader(run, tmp_path):
    load, out = LoadImaged(KEYS, ensure_channel_first=True, dtype=None), run()
    for line in manifest(out):
        again = replay(
            load({"image": tmp_path / "x" / line["source"], "label": tmp_path / "y" / line["source"]}), line["record"]
        )
        stored = load({key: out / line[key] for key in KEYS})
        assert all(np.array_equal(again[key], stored[key]) for key in KEYS)


def test_a_sample_depends_on_seed_name_and_copy_alone(run, tmp_path):
    one = contents(run("one", workers=1))
    assert contents(run("two", workers=2)) == contents(run("five", workers=5)) == one
    for folder in "xy":
        save_picture(tmp_path / folder / "a_first.png", texture((8, 8), "uint8"))
    samples = {name: content for name, content in one.items() if name.endswith(".png")}
    assert samples.items() <= contents(run("more")).items()
    assert not samples.items() <= contents(run("other", seed=1)).items()


def test_running_again_adds_what_is_missing(run):
    complete, out = contents(run("whole")), run(copies=2)
    written(out).unlink()
    assert all(contents(run())[name] == content for name, content in complete.items() if not name.startswith("."))
    assert len(manifest(run(copies=1))) == 10


@pytest.mark.parametrize(
    "name", ["images/p1__scan_aug000.png", "labels/p2__scan_aug004.png", "dataset.json", "manifest.jsonl"]
)
@pytest.mark.parametrize("after_a_run", [False, True])
def test_someone_elses_file_is_never_overwritten(run, tmp_path, name, after_a_run):
    theirs = (run() if after_a_run else tmp_path / "out") / name
    theirs.parent.mkdir(parents=True, exist_ok=True)
    theirs.write_text("precious")
    with pytest.raises(InputError, match=theirs.name):
        run()
    assert theirs.read_text() == "precious"


@pytest.mark.parametrize("change", [{"seed": 1}, {"recipe": "ct"}])
def test_another_job_never_mixes_in(run, change):
    before = contents(out := run())
    with pytest.raises(InputError, match="another recipe, bundle or seed"):
        run(**change)
    assert contents(out) == before


@pytest.mark.parametrize("out", ["x/augmented", "x"])
def test_output_inside_the_input_is_not_augmented_again(run, tmp_path, out):
    assert [augment(tmp_path / "x", tmp_path / out, "xray") for _ in range(2)] == [2, 2]


def test_a_corrupt_scan_is_named_and_the_rest_finish(run, tmp_path):
    (tmp_path / "x/p1/scan.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"p1/scan\.png"):
        run()
    assert [line["source"] for line in manifest(tmp_path / "out")] == ["p2/scan.png"] * 5


def test_a_datalists_fov_and_group_follow(run, tmp_path):
    entry = {"image": "x/p1/scan.png", "label": "y/p1/scan.png", "fov": "y/p2/scan.png", "group": "g"}
    (tmp_path / "list.json").write_text(json.dumps({"training": [entry]}))
    augment(tmp_path / "list.json", tmp_path / "out", [always("translation", distance=(2, 2), axes=0, label_fill=9)])
    expected = np.pad(np.asarray(Image.open(tmp_path / entry["fov"])), ((0, 0), (2, 0)))[:, :-2]
    np.testing.assert_array_equal(Image.open(written(tmp_path / "out", "fov")), expected)
    assert json.loads((tmp_path / "out/dataset.json").read_text())["training"][0]["group"] == "g"


def test_sources_that_differ_only_in_suffix_both_come_out(tmp_path):
    for name in ("a.png", "a.tif"):
        save_picture(tmp_path / "x" / name, texture((4, 4), "uint8"))
    augment(tmp_path / "x", tmp_path / "out", NOTHING)
    assert len(list(tmp_path.glob("out/images/*"))) == 2


def test_the_bundle_flips_a_picture_as_the_command_does(tmp_path):
    save_picture(tmp_path / "a.png", np.uint8([[0, 1, 2], [3, 4, 5]]))
    (tmp_path / "flip.yaml").write_text("- mirror: {axes: 0, prob: 1}")
    overrides = ["--images", "a.png", "--output_dir", "out", "--recipe", "flip.yaml"]
    config = ROOT / "bundles/classic_augment/configs/augment.json"
    python("-m", "monai.bundle", "run", "--config_file", config, *overrides, cwd=tmp_path, check=True)
    assert np.asarray(Image.open(written(tmp_path / "out"))).tolist() == [[2, 1, 0], [5, 4, 3]]
