"""Times whole commands, start-up included, on 2 cores: python benchmarks/commands.py [augment] [others]

MEDAUG_DATA names the folder with `volumes/msd_hippocampus`, `volumes/ct_lung_ibsi` and `ultrasound/cca_momot`.
`augment` races benchmarks/monai_script.py. Every run is a new process, with Numba's kernels already cached.
On the large CTs that script needs 17 GB of memory.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

DATA, WORKERS = Path(os.environ["MEDAUG_DATA"]), 2
MEDAUG, MONAI = ["-m", "medaug_monai"], [Path(__file__).with_name("monai_script.py")]
BUNDLE = "retina_two_stage"
# The pipeline of peers.py.
STEPS = {
    "rotation": {"degrees": 15},
    "scaling": {"factor": [0.9, 1.1]},
    "mirror": {},
    "noise": {"std": 0.05},
    "blur": {"sigma": [0.5, 1.5]},
    "brightness": {"shift": 0.1},
    "contrast": {"factor": [0.8, 1.2]},
    "gamma": {"gamma": [0.7, 1.5]},
}
RECIPE = json.dumps([{name: arguments | {"prob": 1}} for name, arguments in STEPS.items()])


def seconds_of(*arguments):
    """On the clock, and of the processor. Other programs on the machine disturb the second less."""
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    start, used = time.perf_counter(), sum(os.times()[2:4])
    run = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, env=environment)
    assert run.returncode == 0, run.stderr
    return time.perf_counter() - start, sum(os.times()[2:4]) - used


def resampled_ct(folder, shape, dtype, scans):
    """The real lung CT and its tumour on another grid, with a scanner's noise, which resampling smooths away."""
    for name, file, order in (("imagesTr", "phantom", 1), ("labelsTr", "mask", 0)):
        source = nibabel.load(DATA / f"volumes/ct_lung_ibsi/{file}.nii.gz")
        zoom = np.divide(shape, source.shape)
        voxels = ndimage.zoom(source.get_fdata(dtype=np.float32), zoom, order=order)
        if order:
            voxels += 10 * np.random.default_rng(0).standard_normal(shape, np.float32)
        scan = nibabel.Nifti1Image(voxels.astype(dtype if order else np.uint8), source.affine / [*zoom, 1])
        (folder / name).mkdir(parents=True)
        nibabel.save(scan, first := folder / name / "ct0.nii.gz")
        for number in range(1, scans):
            shutil.copy(first, first.with_name(f"ct{number}.nii.gz"))
    return folder


def augmenting(source, out, copies):
    options = ["--labels", source / "labelsTr", "--recipe", RECIPE, "--copies", copies, "--workers", WORKERS]
    return [*MEDAUG, "augment", source / "imagesTr", out, *options]


def megabytes_in(out):
    """Removes the folder too."""
    size = sum(file.stat().st_size for file in out.rglob("*.nii.gz"))
    shutil.rmtree(out)
    return size / 1e6


def augment(scratch):
    hippocampus, out = DATA / "volumes/msd_hippocampus", scratch / "out"
    small = resampled_ct(scratch / "small", (32, 32, 32), np.int16, 1)
    jobs = {
        "Start-up: one CT of 32 cubed, int16": (small, 1),
        "80 hippocampus MRIs of about 35x50x35, 5 copies": (hippocampus, 5),
        "8 CTs of 128 cubed, float32, 5 copies": (resampled_ct(scratch / "cubes", (128,) * 3, np.float32, 8), 5),
        "2 CTs of 512x512x300, int16, 1 copy": (resampled_ct(scratch / "large", (512, 512, 300), np.int16, 2), 1),
    }
    for source in (small, hippocampus):  # compiles the kernels for each dtype
        seconds_of(*augmenting(source, out, 1))
        shutil.rmtree(out)
    print("\n| `medaug augment`, with labels | medaug, s | MONAI, s | Lead | In CPU time | medaug, MB | MONAI, MB |")
    print("|---|" + "---:|" * 6)
    for name, (source, copies) in jobs.items():
        ours, our_size = seconds_of(*augmenting(source, out, copies)), megabytes_in(out)
        theirs, their_size = seconds_of(*MONAI, source, out, copies, WORKERS), megabytes_in(out)
        leads = " | ".join(f"{lead:.1f}x" for lead in np.divide(theirs, ours))
        print(f"| {name} | {ours[0]:.1f} | {theirs[0]:.1f} | {leads} | {our_size:.1f} | {their_size:.1f} |", flush=True)


def others(scratch):
    hippocampus, frames = DATA / "volumes/msd_hippocampus", DATA / "ultrasound/cca_momot/images"
    real, made = scratch / "real", scratch / "made"
    real.mkdir()
    for file in sorted(frames.iterdir())[::19]:
        shutil.copy(file, real)
    lines = {
        "`list`": ["list"],
        "`preview`, 3 hippocampus MRIs": ["preview", hippocampus, "--recipe", RECIPE, "--out", scratch / "sheet.png"],
        "`generate`, 16 retinas with labels": ["generate", BUNDLE, made, "--count", 16],
        "`segment`, those 16": ["segment", BUNDLE, made / "images", scratch / "maps"],
        "`generate`, 16 ultrasound frames": ["generate", "ultrasound_dcgan", scratch / "frames", "--count", 16],
        "`score`, those against 16 real ones": ["score", real, scratch / "frames", scratch / "scores"],
    }
    print("\n| Command | Seconds | CPU seconds |\n|---|---:|---:|")
    for name, line in lines.items():
        print("| {} | {:.1f} | {:.1f} |".format(name, *seconds_of(*MEDAUG, *line)), flush=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:WORKERS])  # the commands inherit it
    parts = {part.__name__: part for part in (augment, others)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
