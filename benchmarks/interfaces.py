"""Times what users call, on all cores: python benchmarks/interfaces.py [loader] [commands] [generators]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nibabel
import numpy as np
from monai.data import DataLoader, Dataset
from peers import KEYS, PIPELINE, medaug, monai_transforms
from race import VOLUME, make_sample, mean_milliseconds

from medaug_monai import RandLabelToImaged, RandTwoStaged, SyntheticPairs

BUNDLE = "retina_two_stage"


def seconds_of(*arguments):
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("medaug"), *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def samples_a_second(dataset):
    """In the second epoch, when the workers are running."""
    batches = DataLoader(dataset, num_workers=2, persistent_workers=True)
    for _ in range(2):
        start = time.perf_counter()
        count = sum(1 for _ in batches)
    return count / (time.perf_counter() - start)


def loader():
    for name, build, count in (("medaug", medaug, 64), ("MONAI", monai_transforms, 12)):
        steps, call = build(*make_sample(*VOLUME))
        pipeline = call([steps[step] for step in PIPELINE])
        rate = samples_a_second(Dataset(range(count), lambda _, pipeline=pipeline: pipeline()))
        print(f"- DataLoader with 2 workers, the 3D pipeline, {name}: {rate:.1f} samples/s")


def commands():
    with tempfile.TemporaryDirectory() as name:
        folder, copies = Path(name), 40
        for key, array in zip(KEYS, make_sample(*VOLUME), strict=True):
            nibabel.save(nibabel.Nifti1Image(array[0], np.eye(4)), folder / f"{key}.nii.gz")
        files = [folder / "image.nii.gz", folder / "out", "--labels", folder / "label.nii.gz"]
        seconds = seconds_of("augment", *files, "--recipe", "mri", "--copies", copies)
        print(f"- `medaug augment`, {copies} copies of a 3D .nii.gz pair: {seconds:.1f} s")
        seconds = seconds_of("generate", BUNDLE, folder / "pairs", "--count", 200)
        print(f"- `medaug generate`, 200 pairs: {200 / seconds:.1f} pairs/s, start-up included")
        seconds_of("generate", BUNDLE, folder / "few", "--count", 8)
        print(
            f"- `medaug segment`, 8 images: {seconds_of('segment', BUNDLE, folder / 'few/images', folder / 's'):.1f} s"
        )


def generators():
    sample = SyntheticPairs(BUNDLE, 1)[0]
    for transform in (RandTwoStaged(KEYS, prob=1), RandLabelToImaged(KEYS, prob=1)):
        transform(sample)
        print(f"- {type(transform).__name__}: {mean_milliseconds(lambda call=transform: call(sample)):.0f} ms")
    print(f"- SyntheticPairs with 2 workers: {samples_a_second(SyntheticPairs(BUNDLE, 40)):.1f} pairs/s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (loader, commands, generators)}
    for name in sys.argv[1:] or parts:
        parts[name]()
