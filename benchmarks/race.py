"""Races medaug-monai against its peers on one thread, and prints Markdown tables.

pip install ".[benchmark]" && python benchmarks/race.py [pipelines] [patches] [transforms] [memory]

`pipelines` and `transforms` also take inputs of your own choice, such as 2x96x200x31:int16.
"""

import os

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"], "1")
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from artefact_peers import artefact_calls
from monai.data import MetaTensor
from nnunet_patches import patch_calls
from peers import calls_for
from scipy import ndimage

LIBRARIES = ["medaug", "MONAI", "TorchIO", "batchgeneratorsv2", "Albumentations"]
VOLUME, PICTURE, BYTES = "1x128x128x128:float32", "3x512x512:float32", "3x512x512:uint8"
LARGE_CT = "1x512x512x300:int16"
VOLUMES = [VOLUME, "1x121x137x126:float32", "4x160x176x96:float32", "2x320x320x20:float32", LARGE_CT]
VOLUMES += ["1x64x64x64:float32", "1x32x32x32:float32"]
PICTURES = [PICTURE, "3x499x531:float32", "1x2048x1760:float32", "1x4096x4096:float32", "3x224x224:float32"]
PICTURES += [BYTES, "1x1024x1024:uint8", "3x2048x2048:uint8", "3x64x64:float32", "3x64x64:uint8"]
ROUNDS, SECONDS_A_ROUND = 3, 0.25


def make_sample(form):
    """A smooth random image with its label, from a form such as `3x512x512:uint8`."""
    sizes, dtype = form.split(":")
    shape = tuple(map(int, sizes.split("x")))
    image = ndimage.uniform_filter(np.random.default_rng(0).random(shape, np.float32), (1, *[7] * (len(shape) - 1)))
    image = (image - image.min()) / np.ptp(image)
    label = (image[:1] > 0.5).astype(np.uint8) + (image[:1] > 0.65)
    return (image * {"uint8": 255, "int16": 3000}.get(dtype, 1)).astype(dtype), label


def mean_milliseconds(call, least=1):
    """A mean, as a loader would see it: the cost varies with the drawn parameters."""
    start, count = time.perf_counter(), 0
    while count < least or time.perf_counter() - start < SECONDS_A_ROUND:
        call()
        count += 1
    return 1e3 * (time.perf_counter() - start) / count


def race(calls, least=2):
    """The libraries take turns, so that a busy moment does not fall on one alone. Each keeps its best round."""
    rounds = [{library: mean_milliseconds(call, least) for library, call in calls.items()} for _ in range(1 + ROUNDS)]
    return {library: min(times[library] for times in rounds[1:]) for library in calls}


def rounded(figure):
    return f"{figure:.{2 if figure < 1 else 1 if figure < 20 else 0}f}"


def print_rows(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n|---|{'---:|' * (len(headings) - 1)}")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)


def every_library(name, times):
    lead = min(taken for library, taken in times.items() if library != "medaug") / times["medaug"]
    return [name, *(rounded(times[library]) if library in times else "" for library in LIBRARIES), f"{lead:.1f}x"]


def pipelines(*forms):
    def row(form):
        calls = calls_for(*make_sample(form))["pipeline"]
        return every_library(form.replace(":", " "), race(calls, least=1 if form == LARGE_CT else 2))

    print_rows(["Pipeline, ms", *LIBRARIES, "Lead"], map(row, forms or VOLUMES + PICTURES))


def patches():
    """Most of its steps fire seldom, so a round is long."""

    def row(form, fill):
        ours, theirs = race(patch_calls(*make_sample(form), fill), least=200).values()
        name = f"{form.replace(':', ' ')}, padded with {'its minimum' if fill is None else fill}"
        return [name, rounded(ours), rounded(theirs), f"{theirs / ours:.1f}x"]

    floats = LARGE_CT.replace("int16", "float32")
    rows = (row(*case) for case in [(floats, 0), (floats, None), (LARGE_CT, None)])
    print_rows(["A patch from, ms", "medaug", "batchgeneratorsv2", "Lead"], rows)


def single_transforms(form):
    """{transform: cell}: our time, and our lead over the fastest peer. Below 2x, also our time in copies."""
    image, label = make_sample(form)
    values = MetaTensor(image), MetaTensor(label)
    cells = {}
    for name, calls in (calls_for(image, label) | artefact_calls(image, label)).items():
        if name != "pipeline" and "medaug" in calls:
            times = race(calls | ({"copy": lambda: [value.clone() for value in values]} if len(calls) > 1 else {}))
            ours, copy = times.pop("medaug"), times.pop("copy", None)
            cells[name] = rounded(ours) + (f", {min(times.values()) / ours:.1f}x" if times else "")
            if times and min(times.values()) / ours < 2:
                cell = f"{cells[name]}, {ours / copy:.1f}c"
                cells[name] = cell if ours <= 1.5 * copy else f"**{cell}**"
    assert np.array_equal(image, make_sample(form)[0]), "a library wrote to the image that all of them share"
    return cells


def transforms(*forms):
    columns = {form.replace(":", " "): single_transforms(form) for form in forms or (VOLUME, PICTURE, BYTES)}
    names = dict.fromkeys(name for cells in sorted(columns.values(), key=len, reverse=True) for name in cells)
    print_rows(
        ["Transform", *columns], ([name, *(cells.get(name, "") for cells in columns.values())] for name in names)
    )


def memory():
    print()
    for form in (VOLUME, PICTURE):
        image, label = make_sample(form)
        call = calls_for(image, label)["pipeline"]["medaug"]
        call()
        tracemalloc.start()  # sees NumPy's and Numba's arrays, which are all that the CPU path allocates
        with ThreadPoolExecutor(1) as thread:  # a new thread has no spare array yet
            thread.submit(call).result()
        copies = tracemalloc.get_traced_memory()[1] / (image.nbytes + label.nbytes)
        tracemalloc.stop()
        print(f"- Peak extra memory of the pipeline on {form}: {copies:.2f} copies of the sample")


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (pipelines, patches, transforms, memory)}
    forms = [word for word in sys.argv[1:] if ":" in word]
    for name in [word for word in sys.argv[1:] if word not in forms] or parts:
        parts[name](*forms)
