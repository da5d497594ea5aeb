import importlib.util
import json
import os

import numpy as np
import pytest

from helpers import python

HOOK = "from medaug_monai import hookimpl\n@hookimpl\ndef {}():\n    return {}\n"


@pytest.fixture
def with_plugin(tmp_path):
    """Runs Python with one more distribution installed."""

    def run(source, *arguments):
        info = tmp_path / "other_plugin-1.0.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: other-plugin\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[medaug_monai]\nclassic = other_plugin\n")
        (tmp_path / "other_plugin.py").write_text(source)
        return python(*arguments, env={**os.environ, "PYTHONPATH": str(tmp_path)}, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    "source",
    [
        "import no_such_module",
        "raise SystemExit(3)",
        HOOK.format("medaug_transforms", "1 / 0"),
        HOOK.format("medaug_transform", "{}"),
        HOOK.format("medaug_transforms", "{'thing': object}"),
        HOOK.format("medaug_transforms", "{'thing': 'no_such_module:RandThingd'}"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_no_other(with_plugin, source):
    result = with_plugin(source, "-m", "medaug_monai", "list", "--json")
    listing = json.loads(result.stdout)
    assert result.returncode == 0
    assert ("RandRotationd", "medaug-monai") in [(row["class"], row["distribution"]) for row in listing["transforms"]]
    assert "other-plugin" in listing["problems"][0]
    assert "other-plugin" in result.stderr


def test_a_missing_class_points_at_the_broken_plugin(with_plugin):
    assert "other-plugin" in with_plugin("import no_such_module", "-c", "from medaug_monai import RandThingd").stderr


def test_a_clash_names_both_providers_and_spares_other_names(with_plugin):
    code = (
        "from medaug_monai.registry import installed as i; print(i().transforms['blur'].name); i().transforms['gamma']"
    )
    result = with_plugin(HOOK.format("medaug_transforms", "{'gamma': 'other_plugin:Other'}"), "-c", code)
    assert result.stdout == "blur\n"
    assert all(name in result.stderr.splitlines()[-1] for name in ("other-plugin", "medaug-monai"))


@pytest.mark.skipif(not importlib.util.find_spec("medaug_template"), reason="plugins/template is not installed")
def test_the_template_plugin_works_from_a_bundle_config(tmp_path):
    steps = [
        {"_target_": "medaug_monai.RandPosterized", "keys": "image", "levels": 3, "prob": 1},
        {
            "_target_": "medaug_monai.Augmentd",
            "keys": "image",
            "steps": [{"_target_": "medaug_monai.RandMirrord", "prob": 1}],
        },
    ]
    config = {
        "imports": ["$import numpy"],
        "pipeline": {"_target_": "Compose", "transforms": steps},
        "run": "$numpy.save('out.npy', @pipeline({'image': numpy.array([[[0., 20, 30, 70, 100]]])})['image'])",
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    python("-m", "monai.bundle", "run", "--config_file", "config.json", cwd=tmp_path, check=True)
    assert np.load(tmp_path / "out.npy").tolist() == [[[100, 50, 50, 0, 0]]]
