import pytest
from PIL import Image

from helpers import manifest, python, save_picture, texture


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["augment", "--help"]])
def test_help_and_list_import_nothing_heavy(arguments):
    result = python("-X", "importtime", "-m", "medaug_monai", *arguments, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "monai", "numba", "numpy"}


@pytest.mark.parametrize("has_other_plugins", [False, True])
def test_a_short_command_spares_monais_extras_unless_a_plugin_may_need_them(tmp_path, has_other_plugins):
    save_picture(tmp_path / "a.png", texture((8, 8), "uint8"))
    script = f"""
import gc, sys
from medaug_monai.registry import discovery
ours = [point for point in discovery.entry_points(group="medaug_monai") if point.dist.name == "medaug-monai"]
discovery.entry_points = lambda group: ours
if {has_other_plugins}:
    discovery.installed().transforms.add("acme", discovery.Provided("acme", "acme:RandAcmed", "acme"))
from medaug_monai.cli import app
app("augment a.png out --recipe xray".split(), standalone_mode=False)
assert gc.isenabled() and ("matplotlib" in sys.modules) == {has_other_plugins}
import matplotlib
"""
    result = python("-c", script, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(manifest(tmp_path / "out")) == 1


def test_the_demo_runs_twice(medaug, tmp_path):
    assert [medaug("demo"), medaug("demo")] == [0, 0]
    assert len(manifest(tmp_path / "medaug-demo")) == 8
    assert Image.open(tmp_path / "medaug-demo/preview.png").width > 1000
    assert len(manifest(tmp_path / "medaug-demo/synthetic")) == 4


def test_augment_shows_progress(medaug, tmp_path, capsys):
    save_picture(tmp_path / "a.png", texture((8, 8), "uint8"))
    assert medaug("augment a.png out --recipe xray --copies 3 --seed 2 --workers 1") == 0
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("augment missing out --recipe ct", "missing"),
        ("augment *.nii out --recipe ct", "*.nii"),
        ("augment a.png out --recipe cat", "cat"),
        ("augment a.png a.png --recipe ct", "a.png"),
        ("augment a.png out --recipe ct --labels nowhere", "nowhere"),
        ("augment a.png out --recipe bad.yaml", "prob"),
        ("augment bad.json out --recipe ct", "bad.json"),
        ("preview a.png --recipe ct --out sheet.doc", "sheet.doc"),
        ("train two_stag a.png out", "two_stage"),
        ("train two_stage a.png out", "--labels"),
        ("train two_stage a.png out --size 100", "power of two"),
        ("train two_stage a.png out --minutes 0", "minutes"),
        ("train two_stage a.png out --config huge", "huge"),
        ("train two_stage a.png out --set images.wdth=3", "images.wdth"),
        ("train two_stage a.png out --set images.width", "NAME=VALUE"),
        ("generate nowhere out --count 1", "retina_two_stage"),
        ("generate classic_augment out --count 1", "no generator"),
        ("segment retina_two_stage missing out", "missing"),
        ("evaluate retina_two_stage bad.json out", "bad.json"),
        ("bundle copy nowhere out", "nowhere"),
    ],
)
def test_a_mistake_is_one_message_that_names_it(medaug, tmp_path, line, named):
    save_picture(tmp_path / "a.png", texture((8, 8), "uint8"))
    (tmp_path / "bad.yaml").write_text("- blur: {prob: 50}")
    (tmp_path / "bad.json").write_text("{")
    assert named in medaug(line)
    assert not (tmp_path / "out").exists()
