"""Races each family's training step and generation against a plain loop, and prints a Markdown table.

python benchmarks/gans.py [CONFIGURATION [FAMILY ...]]

Both sides have the same networks, batches and losses, on a CUDA device if there is one. The plain side is eager
float32 PyTorch as a tutorial writes it: the default memory layout, Adam and instance norm, enlarging before a
convolution, a whole backward pass, a loop for the moving average, and each loss read at each step.
"""

import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import nn
from torch.nn import functional

from medaug_monai import Form, TrainingSet
from medaug_monai.files.cases import find_cases
from medaug_monai.learning.runtime import Runtime
from medaug_monai.learning.trainer import Trainer, moved
from medaug_monai.registry import installed
from medaug_plugins.dcgan import networks as dcgan
from medaug_plugins.pix2pixhd import generator as pix2pixhd

RUNTIME = Runtime.alone()
DEVICE, ON_GPU = RUNTIME.device, RUNTIME.device.type == "cuda"
FORM = Form(channels=3, dtype="uint8", low=0, high=255, classes=(0, 255), has_surround=False, aspect=1)
SIZES = {"dcgan": 64, "cyclegan": 128, "two_stage": 256, "one_stage": 256, "edge_to_image": 256}
# How far training has come. A PGGAN spends most of it on its largest whole pictures, and the last of it on crops.
MOMENTS = {"labels": {"whole": 0.6, "crops": 0.99}, "pairs": {"whole": 0.6}}
NO_DOWNLOADS = {
    "two_stage": {"images.perceptual": 0},
    "edge_to_image": {"images.perceptual": 0, "images.detector": "canny"},
}
WARM_UP, ROUNDS, SECONDS_A_ROUND = (5, 3, 0.15) if ON_GPU else (2, 7, 0.3)


def enlarge_then_convolve(layer, features):
    return nn.Conv2d.forward(layer, functional.interpolate(features, scale_factor=2))


@contextmanager
def plainly():
    """Takes the speed work out of the networks' own code."""
    contiguous = torch.Tensor.contiguous
    with ExitStack() as stack:
        for owner, name, plain in [
            (torch.Tensor, "contiguous", lambda tensor, memory_format=None: contiguous(tensor)),
            (pix2pixhd.InstanceNorm, "forward", lambda layer, features: functional.instance_norm(features)),
            (pix2pixhd, "convolve_doubled", enlarge_then_convolve),
            (dcgan, "convolve_doubled", enlarge_then_convolve),
        ]:
            stack.enter_context(mock.patch.object(owner, name, plain))
        yield


def plain_step(stage, progress):
    for module in vars(stage).values():
        if isinstance(module, nn.Module):
            module.to(DEVICE)
    optimisers = {name: torch.optim.Adam(one.parameters(), 2e-4, (0.5, 0.999)) for name, one in stage.networks.items()}
    rng, live = np.random.default_rng(0), next(iter(stage.networks.values()))

    def step():
        batch = moved(stage.batch(rng, progress), DEVICE)
        batch = {name: value.contiguous() if torch.is_tensor(value) else value for name, value in batch.items()}
        for name, optimiser in optimisers.items():
            optimiser.zero_grad()
            loss = sum(stage.losses(name, batch).values())
            loss.backward()
            optimiser.step()
            loss.item()
        with torch.no_grad():
            for kept, parameter in zip(stage.kept.parameters(), live.parameters(), strict=True):
                kept.lerp_(parameter, 0.001)

    return step


def our_step(stage, progress):
    trainer = Trainer(stage, RUNTIME, 0)
    return lambda: trainer.step(progress)


def one_sample(synthesiser, data, mode):
    """From the seed, or an input on the host, to an image on the host. The copy check is left out of both sides."""
    rng, given = np.random.default_rng(0), data.wholes([0])
    synthesiser.to(DEVICE).eval()

    @mode()
    def make():
        if synthesiser.can("sample"):
            return synthesiser.sample(rng, 1)[0].cpu()
        return synthesiser.translate(rng, *(part.to(DEVICE).contiguous() for part in given)).cpu()

    return make


def milliseconds(call, least=1):
    """On a CPU it is processor time, which other programs disturb less."""
    clock = time.perf_counter if ON_GPU else time.process_time
    start, count = clock(), 0
    while count < least or clock() - start < SECONDS_A_ROUND:
        call()
        count += 1
    if ON_GPU:
        torch.cuda.synchronize()
    return 1e3 * (clock() - start) / count


def race(title, ours, plain):
    """The sides take turns, and each keeps its best round."""
    times = []
    for least in [WARM_UP] + [1] * ROUNDS:
        with plainly():
            theirs = milliseconds(plain, least)
        times.append((milliseconds(ours, least), theirs))
    ours, plain = np.min(times[1:], 0)
    print(f"| {title} | {ours:.1f} | {plain:.1f} | {plain / ours:.1f}x |", flush=True)


class FewPictures(TrainingSet):
    """A long run has made all its variants, so neither side should be timed making them."""

    def __len__(self):
        return 4


def labelled_pictures(folder):
    for number, field in enumerate(
        ndimage.gaussian_filter(np.random.default_rng(0).random((4, 256, 256, 3)), 3, axes=(1, 2))
    ):
        unit = (field - field.min()) / np.ptp(field)
        for kind, values in {"images": unit, "labels": unit[..., 0] > 0.6}.items():
            (folder / kind).mkdir(exist_ok=True)
            Image.fromarray((255 * values).astype(np.uint8)).save(folder / kind / f"{number}.png")
    return find_cases(folder / "images", folder / "labels")


def race_family(name, configuration, cases):
    cls = installed().families[name].load()
    family = cls.from_layers(
        {"size": SIZES[name]}, cls.configurations.get(configuration, {}), NO_DOWNLOADS.get(name, {})
    )
    data, title = FewPictures(cases, FORM, family.size, [], 0, cases), f"`{name}`, {configuration}, {family.size} px"
    data.target.__class__ = FewPictures
    ours, plain = family.synthesiser(FORM), family.synthesiser(FORM)
    our_parts, plain_parts = family.parts(ours, data), family.parts(plain, data)
    for part in our_parts:
        for moment, progress in MOMENTS.get(part, {"": 0.5}).items():
            if moment == "crops" and getattr(family, part).whole >= family.size:
                continue
            progress = 0.99 if part in MOMENTS and getattr(family, part).whole >= family.size else progress
            steps = our_step(our_parts[part].build(), progress), plain_step(plain_parts[part].build(), progress)
            race(f"{title}: a step of `{part}`" + f", {moment}" * bool(moment), *steps)
            ours.cpu(), plain.cpu()
    if name == "dcgan":
        ours.pieces.fewest.zero_(), ours.pieces.most.fill_(family.size**2)  # or an untrained one is always redrawn
    plain.load_state_dict(ours.state_dict())
    ours.to(memory_format=torch.channels_last)  # as a bundle loads it
    race(f"{title}: a sample", one_sample(ours, data, torch.inference_mode), one_sample(plain, data, torch.no_grad))


if __name__ == "__main__":
    configuration, *names = sys.argv[1:] or ["small"]
    where = torch.cuda.get_device_name() if ON_GPU else f"CPU, threads: {torch.get_num_threads()}"
    print(f"{where}; torch {torch.__version__}\n\n| Work, ms | medaug | Plain | Lead |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        cases = labelled_pictures(Path(folder))
        for name in names or SIZES:
            race_family(name, configuration, cases)
