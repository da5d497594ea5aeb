import json
import subprocess
import sys
import threading
import time

import optuna
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import TINY, contents, save_blobs
from medaug_monai import InputError, generate, segment, sweep, train
from medaug_monai.generative.bundle import Bundle
from medaug_monai.sweeping.judging import Judge, Verdict

SMALL = {
    "size": 32,
    "samples": {"width": 4, "widest": 8, "discriminator_width": 4, "discriminator_widest": 8, "batch": 2},
    "segmenter": TINY["segmenter"],
}
SPACE = {"samples.latent": [1, 2, 3, 4, 5, 6]}
QUICK = {"settings": SMALL, "steps": 6, "metric": "ssim", "samples": 4}


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    """Its test images are broken, so no sweep can have read them."""
    path = save_blobs(tmp_path_factory.mktemp("blobs"), training=7, test=1)
    sections = json.loads(path.read_text())
    path.write_text(
        json.dumps(sections | {"training": sections["training"][:4], "validation": sections["training"][4:]})
    )
    (path.parent / "images/7.png").write_text("broken")
    return path


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    monkeypatch.setattr("medaug_monai.generative.packing.draw_curves", lambda *_: b"")  # the slowest part of a tiny job


def outcomes(results):
    return [trial["outcome"] for trial in sorted(results["trials"], key=lambda trial: trial["number"])]


def weights(bundle):
    return torch.load(bundle / "models/generator.pt")


def test_a_sweep_prunes_resumes_and_leaves_a_whole_bundle(listed, tmp_path, monkeypatch):
    scores, seen = iter([*[0.5] * 3, *[0.6] * 3, *[0.4] * 3, 0.1, 0.5, 0.6, 0.9, *[None] * 3]), {}

    def scripted(self, maker):
        score = next(scores)
        seen[score] = {name: value.clone() for name, value in maker.synthesiser.state_dict().items()}
        return Verdict({"ssim": score} if score else {}, 0 if score else 1, torch.rand(4, 3, 32, 32))

    monkeypatch.setattr(Judge, "__call__", scripted)
    out = tmp_path / "out"
    first = sweep("dcgan", listed, out, SPACE, 4, search="grid", **QUICK)
    assert (outcomes(first), first["best"]) == (["finished"] * 3 + ["pruned"], 1)
    assert [path.parts[-4] for path in out.glob("trials/*/runs/segmenter/*.pt")] == ["001"]
    assert not list(out.glob("trials/003/**/checkpoint.pt"))
    (out / "best/LICENSE").write_text("mine")

    results = sweep("dcgan", listed, out, SPACE, 99, **QUICK)
    assert (outcomes(results)[4:], results["best"]) == (["finished", "copies"], 4)
    assert results == json.loads((out / "results.json").read_text())
    assert sorted(trial["settings"]["samples.latent"] for trial in results["trials"]) == SPACE["samples.latent"]
    assert (out / "best.earlier1/LICENSE").read_text() == "mine"
    assert (out / "report.html").read_text().count("data:image/") == 2 + 6
    curves = EventAccumulator(str(out / "trials/004")).Reload()
    assert [(event.step, round(event.value, 1)) for event in curves.Scalars("validation/ssim")] == [
        (33, 0.5),
        (67, 0.6),
        (100, 0.9),
    ]

    # The bundle holds the very generator that was scored, and pausing to score it changed nothing.
    plain = train("dcgan", listed, tmp_path / "plain", config=out / "best", steps=6)
    for name, value in weights(out / "best").items():
        assert torch.equal(value, seen[0.9][name].to(value.dtype))
        assert torch.equal(value, weights(plain)[name])
    generate(out / "best", tmp_path / "made", 1)
    segment(out / "best", listed.parent / "images/0.png", tmp_path / "segmented")
    assert len(list((tmp_path / "made/labels").iterdir())) == len(list((tmp_path / "segmented").glob("*.png"))) == 1

    before = contents(out / "best")
    for change in ({"steps": 7}, {"seed": 1}, {"settings": SMALL | {"samples.rate": 0.1}}):
        with pytest.raises(InputError, match=f"differs in its {next(iter(change))}"):
            sweep("dcgan", listed, out, SPACE, **QUICK | change)
    with pytest.raises(InputError, match="another storage"):
        sweep("dcgan", listed, out, SPACE, storage=f"sqlite:///{tmp_path}/other.db", **QUICK)
    assert contents(out / "best") == before


# A worker that hangs in its second look, with a checkpoint behind it.
STUCK = """
import pathlib, sys, time
from medaug_monai import sweep
from medaug_monai.sweeping.judging import Judge
looks, look = [], Judge.__call__
def hanging(self, maker):
    looks.append(maker)
    if len(looks) == 2:
        print("stuck", flush=True)
        time.sleep(600)
    return look(self, maker)
Judge.__call__ = hanging
sweep("dcgan", sys.argv[1], sys.argv[2], {space}, 2, **{options})
"""


def test_a_killed_workers_trial_is_taken_up_from_its_checkpoint(listed, tmp_path):
    out, program = tmp_path / "out", STUCK.format(space=SPACE, options=QUICK)
    worker = subprocess.Popen([sys.executable, "-c", program, listed, out], stdout=subprocess.PIPE, text=True)

    def kill_once_the_other_trial_is_done():
        while worker.poll() is None and '"finished"' not in (out / "optuna.log").read_text():
            time.sleep(0.05)
        worker.kill()

    try:
        assert worker.stdout.readline() == "stuck\n"
        checkpoint = out / "trials/000/runs/samples/checkpoint.pt"
        paused = torch.load(checkpoint)
        torch.save(paused | {"seconds": 6000.0}, checkpoint)  # a mark that only resuming keeps
        threading.Thread(target=kill_once_the_other_trial_is_done, daemon=True).start()
        results = sweep("dcgan", listed, out, SPACE, 2, **QUICK)
    finally:
        worker.kill()
        worker.communicate()
    assert sorted((one["number"], one["outcome"], one["starts"]) for one in results["trials"]) == [
        (0, "finished", 2),
        (1, "finished", 1),
    ]
    assert (paused["steps"], torch.load(checkpoint)["steps"]) == (5, 6)
    assert torch.load(checkpoint)["seconds"] > 6000
    assert (out / "best/models/model.pt").exists()


def test_bad_trials_stop_no_other_and_failed_ones_get_another_chance(listed, tmp_path, monkeypatch):
    look, url = Judge.__call__, f"sqlite:///{tmp_path}/trials.db"

    def short_of_memory(self, maker):
        if failures:
            raise failures.pop()
        return look(self, maker)

    def run(out="out"):
        return sweep("dcgan", listed, tmp_path / out, {"samples.rate": [1e-3, 1e30]}, storage=url, prune=False, **QUICK)

    monkeypatch.setattr(Judge, "__call__", short_of_memory)
    failures = [torch.OutOfMemoryError("out of memory")]
    with pytest.raises(InputError, match=r"No trial gave a usable generator: .*1 failed"):
        run()
    assert "out of memory" in (tmp_path / "out/report.html").read_text()
    assert sorted(outcomes(results := run())) == ["diverged", "failed", "finished"]
    assert optuna.load_study(study_name="out", storage=url).best_trial.number == results["best"] == 2
    with pytest.raises(InputError, match="belongs to another folder"):
        run("elsewhere/out")


def test_a_trial_that_keeps_killing_its_worker_is_given_up(listed, tmp_path, monkeypatch):
    def dying(*arguments, **options):
        raise SystemExit

    monkeypatch.setattr("medaug_monai.jobs.sweep.worker.train", dying)
    for _ in range(3):
        with pytest.raises(SystemExit):
            sweep("dcgan", listed, tmp_path, SPACE, 1, **QUICK)
    with pytest.raises(InputError, match="1 lost"):
        sweep("dcgan", listed, tmp_path, SPACE, 1, **QUICK)


def test_two_stages_from_a_folder_by_command_with_wandb_offline(listed, medaug, tmp_path, monkeypatch):
    wandb = pytest.importorskip("wandb")
    places = dict.fromkeys(["WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"], str(tmp_path))
    for name, value in ({"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"} | places).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "space.yaml").write_text(json.dumps(TINY | {"length": [2]}))
    files = f"{listed.parent}/images/[0-6].png out --labels {listed.parent}/labels"
    status = medaug(
        f"sweep two_stage {files} --space space.yaml --size 32 --steps 2 --metric ssim --samples 2 --wandb eyes"
    )
    wandb.teardown()
    assert status == 0
    facts = json.loads((tmp_path / "out/best/configs/metadata.json").read_text())["medaug"]["training"]
    assert {name: stage["steps"] for name, stage in facts["stages"].items()} == {
        "labels": 4,
        "images": 4,
        "segmenter": 4,
    }
    assert len(json.loads((tmp_path / "out/best/configs/trained_on.json").read_text())["hashes"]) == 7 - 2
    (log,) = tmp_path.glob("out/trials/000/wandb/offline-run-*/*.wandb")
    assert all(word in log.read_bytes() for word in (b"validation/ssim", b"images/generator/pixel", b"length", b"eyes"))
    assert listed.parent.name.encode() not in log.read_bytes()
    assert not [path for path in log.parent.glob("files/**/*") if path.is_file()]


def test_the_edge_detector_can_vary(listed, untrained_weights, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDAUG_WEIGHTS", str(untrained_weights))
    settings = {"size": 32, "images": TINY["images"], "segmenter": TINY["segmenter"]}
    options = QUICK | {"settings": settings, "steps": 1, "prune": False}
    results = sweep("edge_to_image", listed, tmp_path, {"images.detector": ["canny", "hed"]}, **options)
    best, other = results["trials"]
    assert best["scores"]["ssim"] > other["scores"]["ssim"]
    assert Bundle.named(tmp_path / "best").family.images.detector == best["settings"]["images.detector"]


def test_two_workers_share_the_minutes_and_hold_out_target_images(listed, tmp_path):
    small = {"width": 2, "widest": 4, "downsamplings": 2, "discriminators": 1, "discriminator_width": 2}
    files = {"images": listed.parent / "images/[0-3].png", "target": listed.parent / "images/[4-6].png"}
    options = {"size": 32, "settings": {"translation": small}, "metric": "ssim", "prune": False, "workers": 2}
    results = sweep("cyclegan", out=tmp_path, space={"translation.cycle": [1, 10]}, minutes=0.02, **files, **options)
    assert (results["training_images"], results["validation_images"]) == (2 + 1, 2)
    assert 0 < results["trial_minutes"] <= 0.02 / 2
    assert "too few to rank by" in results["sentence"]
    assert [set(trial["scores"]) for trial in results["trials"]] == [{"ssim", "ssim_to_input"}] * 2
    assert generate(tmp_path / "best", tmp_path / "made", 1, inputs=files["images"]) == 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--metric fid", "metric"),
        ("--search best", "search"),
        ("--search grid", "samples.rate"),
        ("--trials 0", "trials"),
        ("--workers 0", "workers"),
        ("--minutes 0", "minutes"),
        ("--size 0", "size"),
        ("--set samples.wdth=3", "samples.wdth"),
        ("--weights nowhere", "nowhere"),
    ],
)
def test_a_mistake_is_one_message_that_names_it(listed, medaug, tmp_path, options, named):
    (tmp_path / "space.yaml").write_text("samples.rate: {low: 1e-4, high: 1e-3}")
    assert named in medaug(f"sweep dcgan {listed} out --space space.yaml {options}")
    assert not (tmp_path / "out").exists()


def test_other_results_are_left_alone(listed, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(InputError, match="not written by a sweep"):
        sweep("dcgan", listed, tmp_path, SPACE, **QUICK)
    assert (tmp_path / "results.json").read_text() == "mine"
