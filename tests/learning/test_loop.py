import copy

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from medaug_monai import DivergedError, InputError, Stage, normal
from medaug_monai.learning.checkpoints import load_tensors
from medaug_monai.learning.loop import Budget, Run, seeded
from medaug_monai.learning.runtime import Runtime
from medaug_monai.learning.trainer import Trainer


class Line(Stage):
    """Fits y = 3x. A second network's loss depends on the first, but must not train it."""

    def __init__(self, at_step=None):
        with seeded(0):
            self.kept = nn.Linear(1, 1)
            self.networks = {"line": copy.deepcopy(self.kept), "rival": nn.Linear(1, 1)}
        self.at_step, self.steps = at_step or (lambda step: 1), 0

    def optimiser(self, name, parameters):
        return torch.optim.Adam(parameters, 0.1)

    def batch(self, rng, progress):
        self.steps += 1
        return {"x": normal(rng, 16, 1, like=self.kept.bias), "factor": self.at_step(self.steps)}

    def losses(self, name, batch):
        predicted = self.networks["line"](batch["x"]).float()
        if name == "rival":
            return {"pull": 100 * (predicted + self.networks[name](batch["x"]) - 50).square().mean()}
        return {"error": batch["factor"] * (predicted - 3 * batch["x"]).square().mean()}

    def preview(self, rng):
        return torch.rand(5, 1, 4, 4)


def run(folder, stage=None, identity="same", **budget):
    trainer = Trainer(stage or Line(), Runtime(torch.device("cpu")), 0)
    Run(trainer, folder, identity).train(Budget(**budget))
    return trainer


def test_it_learns_and_logs(tmp_path):
    trainer = run(tmp_path, steps=200)
    assert trainer.steps == 200
    assert trainer.stage.kept.weight.item() == pytest.approx(3, abs=0.05)
    assert trainer.stage.kept.bias.item() == pytest.approx(0, abs=0.05)
    logged = EventAccumulator(str(tmp_path)).Reload()
    assert logged.Scalars("line/error")[-1].step == 200
    assert logged.Images("samples")
    assert (tmp_path / "samples/0000200.jpg").exists()


def test_the_average_follows_its_formula():
    stage, expected = Line(), 0
    stage.averaging, trainer = 0.5, Trainer(stage, Runtime(torch.device("cpu")), 0)
    for step in range(20):
        trainer.step(0)
        decay = min(0.5, step / (step + 10))
        expected = decay * expected + (1 - decay) * stage.networks["line"].weight.item()
    assert stage.kept.weight.item() == pytest.approx(expected, rel=1e-5)


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path):
    def interrupt(step):
        if step == 35:
            raise KeyboardInterrupt
        return 1

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", Line(interrupt), steps=50)
    resumed, whole = run(tmp_path / "broken", steps=50), run(tmp_path / "whole", steps=50)
    assert resumed.stage.steps < 50
    assert torch.equal(resumed.stage.kept.weight, whole.stage.kept.weight)


def test_a_finished_run_goes_on_only_for_a_larger_budget(tmp_path):
    assert [run(tmp_path, steps=steps).stage.steps for steps in (10, 10, 15)] == [10, 0, 5]
    assert run(tmp_path, seconds=0.5).seconds >= 0.5
    assert run(tmp_path, seconds=0.51).stage.steps == 0


@pytest.mark.parametrize("factor", [float("nan"), float("inf"), 1e15])
def test_divergence_stops_and_keeps_the_last_good_checkpoint(tmp_path, factor):
    with pytest.raises(DivergedError, match=r"line/error.*checkpoint\.pt"):
        run(tmp_path, Line(lambda step: factor if step > 20 else 1), steps=50)
    state = load_tensors(tmp_path / "checkpoint.pt")
    assert 0 < state["steps"] <= 20
    assert state["kept"]["weight"].isfinite().all()


def test_other_data_never_resumes_a_run(tmp_path):
    run(tmp_path, steps=2)
    with pytest.raises(InputError, match="other images"):
        run(tmp_path, identity="other", steps=4)
