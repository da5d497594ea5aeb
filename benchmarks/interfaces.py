"""Times the loader, a new process and the generators: python benchmarks/interfaces.py [loader] [start] [generators]"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from monai.data import CacheDataset, DataLoader
from peers import KEYS, PIPELINE, medaug, monai_transforms
from race import VOLUME, make_sample, mean_milliseconds, print_rows, rounded

from medaug_monai import RandLabelToImaged, RandTwoStaged, SyntheticPairs

BUNDLE = "retina_two_stage"
FIRST_SAMPLE = """
import time, torch, monai
sample = {key: monai.data.MetaTensor(torch.rand(1, 64, 64, 64)) for key in ("image", "label")}
start = time.perf_counter()
from medaug_monai import Augmentd
names = "rotation scaling mirror noise blur brightness contrast gamma".split()
Augmentd(list(sample), recipe=[{name: {"prob": 1}} for name in names])(sample)
print(time.perf_counter() - start)
"""


def samples_a_second(dataset, persistent_workers=True):
    """In the second epoch."""
    batches = DataLoader(dataset, num_workers=2, persistent_workers=persistent_workers)
    for _ in range(2):
        start = time.perf_counter()
        count = sum(1 for _ in batches)
    return count / (time.perf_counter() - start)


def loader():
    """With no transform at all, the loader's own passing of samples between processes shows its limit."""

    def row(form, count, persistent):
        rates, arrays = [], make_sample(form)
        for build in (medaug, monai_transforms):
            steps, call = build(*arrays)
            pipeline = call([steps[step] for step in PIPELINE])
            samples = list(pipeline.args) * count
            rates.append(samples_a_second(CacheDataset(samples, pipeline.func, progress=False), persistent))
        rates.append(samples_a_second(samples, persistent))
        name = f"{form.replace(':', ' ')}, {count} an epoch, {'lasting' if persistent else 'new'} workers"
        return [name, *map(rounded, rates), f"{rates[0] / rates[1]:.1f}x"]

    cases = [(VOLUME, 64, True), (VOLUME, 64, False), ("4x160x176x96:float32", 16, True)]
    cases.append(("1x35x51x35:float32", 512, True))
    print_rows(["Samples a second", "medaug", "MONAI", "No transform", "Lead"], (row(*case) for case in cases))


def start():
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"NUMBA_CACHE_DIR": cache}
        runs = [float(subprocess.check_output([sys.executable, "-c", FIRST_SAMPLE], env=settings)) for _ in range(6)]
    print(f"\n- The very first sample: {runs[0]:.1f} s; in later processes: {statistics.median(runs[1:]):.2f} s")


def generators():
    sample = SyntheticPairs(BUNDLE, 1)[0]
    for transform in (RandTwoStaged(KEYS, prob=1), RandLabelToImaged(KEYS, prob=1)):
        transform(sample)
        print(f"- {type(transform).__name__}: {mean_milliseconds(lambda call=transform: call(sample), 8):.0f} ms")
    print(f"- SyntheticPairs with 2 workers: {samples_a_second(SyntheticPairs(BUNDLE, 40)):.1f} pairs/s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (loader, start, generators)}
    for name in sys.argv[1:] or parts:
        parts[name]()
