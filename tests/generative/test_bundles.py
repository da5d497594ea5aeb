import json
import os

import monai
import numpy as np
import pytest
import torch
from PIL import Image

from helpers import contents, manifest, python
from medaug_monai import InputError, RandTwoStaged, copy_bundle, generate, segment
from medaug_monai.generative.bundle import locate, shipped


@pytest.fixture
def copied(bundle, tmp_path):
    return copy_bundle(bundle, tmp_path / "copy")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_a_copy_has_the_standard_files_and_nothing_private(copied, datalist):
    configs = ["evaluate", "generate", "inference", "metadata", "train", "trained_on"]
    files = contents(copied)
    assert sorted(files) == [
        "LICENSE",
        *(f"configs/{name}.json" for name in configs),
        "docs/README.md",
        "docs/training.png",
        "models/generator.pt",
        "models/model.pt",
    ]
    assert not [name for name, content in files.items() if b"person " in content or bytes(datalist.parent) in content]


@pytest.mark.parametrize("name", [None, *shipped()])
def test_a_bundle_has_what_monais_specification_demands(bundle, name):
    assert {"LICENSE", "models/model.pt"} <= contents(locate(name or bundle)).keys()
    metadata = json.loads((locate(name or bundle) / "configs/metadata.json").read_text())
    demanded = "version monai_version pytorch_version numpy_version task description authors copyright"
    assert set(demanded.split()) <= metadata.keys()
    formats = metadata["network_data_format"]
    for tensor in (*formats["inputs"].values(), *formats["outputs"].values()):
        described = "type format modality num_channels spatial_shape dtype value_range is_patch_data channel_def"
        assert set(described.split()) <= tensor.keys()
        assert tensor["format"] in ("magnitude", "labels")  # a "segmentation" would have one channel


def test_copying_replaces_nothing(copied):
    (copied / "LICENSE").write_text("mine")
    with pytest.raises(InputError, match="LICENSE"):
        copy_bundle("retina_two_stage", copied)
    assert (copied / "LICENSE").read_text() == "mine"


@pytest.mark.parametrize(
    ("config", "overrides", "written"),
    [
        ("train", lambda data: {"images": str(data), "steps": 1}, "models/generator.pt"),
        ("evaluate", lambda data: {"datalist": str(data), "steps": 1, "seeds": 1}, "report.html"),
        ("inference", lambda data: {"images": str(data.parent / "images")}, "6.png"),
    ],
)
def test_monai_runs_each_job(copied, datalist, tmp_path, config, overrides, written):
    config_file, out = str(copied / f"configs/{config}.json"), tmp_path / "out"
    monai.bundle.run(config_file=config_file, bundle_root=str(copied), output_dir=str(out), **overrides(datalist))
    assert (out / written).exists()


def test_monais_command_generates_what_ours_does(copied, tmp_path):
    options = ["--bundle_root", copied, "--output_dir", tmp_path / "theirs", "--count", 2]
    python("-m", "monai.bundle", "run", "--config_file", copied / "configs/generate.json", *options, check=True)
    generate(copied, tmp_path / "ours", 2)
    assert len(manifest(tmp_path / "theirs")) == 2
    assert contents(tmp_path / "theirs") == contents(tmp_path / "ours")


def test_monai_loads_the_segmenter(copied, datalist, tmp_path):
    network = monai.bundle.load(copied.name, bundle_dir=copied.parent, workflow_type="inference", device="cpu").eval()
    image = torch.from_numpy(np.asarray(Image.open(datalist.parent / "images/5.png")).T / np.float32(255))
    segment(copied, datalist.parent / "images/5.png", tmp_path / "out", probabilities=True)
    theirs = network(image[None])[0].softmax(0).detach().transpose(1, 2)
    np.testing.assert_allclose(np.load(tmp_path / "out/5.npy"), theirs, atol=0.03)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_code_runs_from_weights_or_configs(copied, tmp_path):
    sprung = tmp_path / "sprung"
    for path in (copied / "configs").glob("*.json"):
        if path.stem != "trained_on":
            edit(path, lambda config: config.update(network_def=f"$__import__('os').mkdir({str(sprung)!r})"))
    generate(copied, tmp_path / "out", 1)
    torch.save({"weight": Trap(sprung)}, copied / "models/model.pt")
    with pytest.raises(InputError, match=r"model\.pt"):
        segment(copied, tmp_path / "out/images", tmp_path / "labels")
    assert not sprung.exists()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda facts: facts["settings"]["images"].update(width=2048, widest=2048), "does not fit"),
        (lambda facts: facts["settings"]["images"].update(blocks=2), "does not fit"),
        (lambda facts: facts["settings"].update(size=10**6), "size"),
        (lambda facts: facts["pictures"].update(classes=[0, 1, 2]), "does not fit"),
        (lambda facts: facts.update(family="os:system"), "no family"),
        (lambda facts: facts.update(version=2), "version 2"),
    ],
)
def test_a_mismatch_is_an_error_and_never_random_weights(copied, change, named):
    edit(copied / "configs/metadata.json", lambda metadata: change(metadata["medaug"]))
    with pytest.raises(InputError, match=named):
        RandTwoStaged(["image", "label"], bundle=copied)
