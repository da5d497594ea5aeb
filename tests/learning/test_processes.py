import json
import subprocess
import sys
import time

import yaml

from helpers import TINY, python
from medaug_monai import train
from medaug_monai.learning.checkpoints import load_tensors

# The real command, with each rank noting its batches and its final weights.
WATCHED = """
import hashlib, json, os, sys, torch
from medaug_monai.cli import main
from medaug_monai.learning.loop import Run

def digest(tensors):
    return hashlib.sha256(b"".join(t.detach().contiguous().numpy().tobytes() for t in tensors)).hexdigest()

def watched(run, budget, original=Run.train):
    stage, batches = run.trainer.stage, []
    def batch(rng, progress, draw=stage.batch):
        drawn = draw(rng, progress)
        batches.append(digest([drawn.get("real", drawn.get("images"))]))
        return drawn
    stage.batch, networks = batch, [stage.kept, *stage.networks.values()]
    before = [digest(network.parameters()) for network in networks]
    original(run, budget)
    after = [digest(network.parameters()) for network in networks]
    with open(f"{run.folder.name}{os.environ['RANK']}.json", "w") as file:
        json.dump({"batches": batches, "before": before, "after": after}, file)

Run.train = watched
main()
"""


def arguments(datalist, folder, steps):
    (folder / "tiny.yaml").write_text(yaml.safe_dump(TINY))
    return ["train", "two_stage", str(datalist), "out", "--config", "tiny.yaml", "--steps", str(steps)]


def test_two_ranks_keep_identical_weights_on_different_data(datalist, tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED)
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", 2]
    result = python(*torchrun, "watched.py", *arguments(datalist, tmp_path, 12), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    for stage in ("labels", "images", "segmenter"):
        one, other = (json.loads((tmp_path / f"{stage}{rank}.json").read_text()) for rank in (0, 1))
        assert len(one["batches"]) == len(other["batches"]) == 12
        assert not set(one["batches"]) & set(other["batches"])
        assert one["after"] == other["after"]
        assert not set(one["after"]) & set(one["before"])
    assert json.loads((tmp_path / "out/configs/metadata.json").read_text())["medaug"]["training"]["ranks"] == 2


def test_a_killed_command_resumes(datalist, tmp_path):
    checkpoint = tmp_path / "out/runs/images/checkpoint.pt"
    command = [sys.executable, "-m", "medaug_monai", *arguments(datalist, tmp_path, 30)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert 0 < load_tensors(checkpoint)["steps"] < 30
    assert not (tmp_path / "out/configs").exists()
    finished = (tmp_path / "out/runs/labels/checkpoint.pt").read_bytes()
    train("two_stage", datalist, tmp_path / "out", steps=30, settings=TINY)
    assert load_tensors(checkpoint)["steps"] == 30
    assert (tmp_path / "out/runs/labels/checkpoint.pt").read_bytes() == finished
    assert (tmp_path / "out/models/generator.pt").exists()
