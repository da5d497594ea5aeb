"""A CUDA graph must do what the same steps do without one."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from helpers import TINY
from medaug_monai import TrainingSet
from medaug_monai.files.cases import find_cases
from medaug_monai.generative.bundle import Bundle
from medaug_monai.generative.making import Maker
from medaug_monai.learning.loop import seeded
from medaug_monai.learning.pictures import load, survey
from medaug_monai.learning.runtime import Runtime
from medaug_monai.learning.trainer import Trainer
from medaug_monai.registry import installed
from medaug_monai.segmentation.training import SegmenterStage

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
STAGES = [
    ("dcgan", "samples", {"samples": {"noise": True, "diffaugment": ["colour", "shift", "cutout"]}}),
    ("dcgan", "samples", {"samples": {"discriminator_norm": "batch", "upsampling": "transposed"}}),
    ("dcgan", "segmenter", {}),
    ("two_stage", "labels", TINY),
    ("two_stage", "images", TINY),
    ("edge_to_image", "images", {"images.global_size": 32, "images.crop": 32}),
    ("cyclegan", "translation", {"translation": {"pool": 2, "dropout": 0.5}}),
    ("cyclegan", "translation", {"translation": {"generator": "resnet", "loss": "wasserstein"}}),
]


@pytest.fixture(autouse=True)
def single_precision(monkeypatch):
    monkeypatch.setattr(Runtime, "_has_bfloat16", False)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def trainer_of(datalist, name, part, settings, graphed):
    cases, family = find_cases(datalist), installed().families[name].load().from_layers(settings, {"size": 64})
    form = survey(cases)[0]
    with seeded(0):
        if part == "segmenter":
            stage = SegmenterStage(
                family.segmenter.untrained(form), family.segmenter, load(cases, form, 64, False), True
            )
        else:
            stage = family.parts(family.synthesiser(form), TrainingSet(cases, form, 64, [], 0, cases))[part].build()
    stage.graphed = graphed
    return Trainer(stage, Runtime.alone(), 0)


def weights(trainer):
    return torch.cat([one.detach().flatten() for net in trainer.stage.networks.values() for one in net.parameters()])


@pytest.mark.parametrize(("name", "part", "settings"), STAGES)
def test_a_graphed_step_is_the_one_that_a_resumed_run_takes_without_a_graph(datalist, name, part, settings):
    graphed, plain = (trainer_of(datalist, name, part, settings, graphed) for graphed in (True, False))
    for _ in range(5):
        graphed.step(0.6)
    assert graphed._graphs._graphs
    for progress in (0.7, 0.75):  # at other learning rates
        plain.restore(copy.deepcopy(graphed.state()))
        before = weights(graphed)
        torch.testing.assert_close(graphed.step(progress), plain.step(progress), rtol=5e-3, atol=1e-3)
        assert (weights(graphed) - weights(plain)).norm() < 0.1 * (weights(plain) - before).norm()


@pytest.mark.parametrize("name", ["retina_two_stage", "ultrasound_dcgan", "dermoscopy_edges", "skin_tone_cyclegan"])
def test_a_seed_gives_the_cpus_sample_on_any_thread(name):
    bundle = Bundle.named(name)
    ability = bundle.synthesiser.abilities()[0]
    gpu, cpu = (Maker.of(bundle, ability, torch.device(device), allow_copies=True) for device in ("cuda", "cpu"))

    def made(maker, seed):
        rng = np.random.default_rng(seed)
        if ability == "sample":
            return maker.pair(rng)[0]
        return maker.translated(rng, rng.random((3, 16, 16), np.float32))

    with ThreadPoolExecutor(3) as pool:
        for seed, image in enumerate(pool.map(made, [gpu] * 7, range(7))):
            assert np.abs(image - made(cpu, seed)).mean() < 1e-3
