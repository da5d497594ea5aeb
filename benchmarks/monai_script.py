"""What `medaug augment` does, in MONAI alone: python benchmarks/monai_script.py DECATHLON_FOLDER OUT COPIES WORKERS

The pipeline is that of peers.py, which it does not import, so that the other peers cost it no start-up. It is as
quick as we could make it: each scan is read once, its files are written in the workers, and the workers are forked.
"""

import math
import sys
from pathlib import Path

import nibabel
from monai import transforms
from monai.data import DataLoader, Dataset

KEYS = ["image", "label"]


def write_copies(case):
    dtypes = {key: nibabel.load(case[key]).get_data_dtype() for key in KEYS}
    sample = transforms.LoadImaged(KEYS, ensure_channel_first=True)(case)
    span = float(sample["image"].max() - sample["image"].min())  # our amounts are fractions of it
    geometry = {"rotate_range": (math.radians(15),) * 3, "scale_range": (0.1,) * 3, "padding_mode": "zeros"}
    grid = {"spatial_size": sample["image"].shape[1:], "cache_grid": True}
    pipeline = transforms.Compose(
        [
            transforms.RandAffined(KEYS, prob=1, mode=("bilinear", "nearest"), **geometry, **grid),
            transforms.RandFlipd(KEYS, prob=1),
            transforms.RandGaussianNoised("image", prob=1, std=0.05 * span, sample_std=False),
            transforms.RandGaussianSmoothd("image", prob=1, **{f"sigma_{axis}": (0.5, 1.5) for axis in "xyz"}),
            transforms.RandShiftIntensityd("image", 0.1 * span, prob=1),
            transforms.RandScaleIntensityFixedMeand("image", 0.2, prob=1),
            transforms.RandAdjustContrastd("image", prob=1, gamma=(0.7, 1.5)),
        ]
    )
    for copy in range(int(copies)):
        result = pipeline(sample)
        for key, dtype in dtypes.items():
            options = {"output_dtype": dtype, "dtype": dtype, "separate_folder": False, "print_log": False}
            transforms.SaveImaged(key, output_dir=Path(out, key), output_postfix=str(copy), **options)(result)
    return 0


if __name__ == "__main__":
    folder, out, copies, workers = sys.argv[1:]
    images = sorted(Path(folder, "imagesTr").glob("*.nii.gz"))
    cases = [{"image": image, "label": Path(folder, "labelsTr", image.name)} for image in images]
    list(DataLoader(Dataset(cases, write_copies), num_workers=int(workers), multiprocessing_context="fork"))
