"""`medaug demo`."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data, filters

from ..files.cases import Location
from ..files.writing import write_new
from .augmenting import augment
from .generating import generate
from .previewing import preview

_COPIES, _PAIRS = 8, 4


def retina(side: int = 512) -> tuple[np.ndarray, np.ndarray]:
    """The fundus photograph that comes with scikit-image, and its larger vessels as a ridge filter finds them."""
    image = np.asarray(Image.fromarray(data.retina()).resize((side, side), Image.Resampling.LANCZOS))
    inside = ndimage.binary_erosion(image[..., 0] > 40, iterations=side // 40)
    ridges = (
        filters.sato(image[..., 1].astype(float), sigmas=np.array([1.5, 2.5]) * side / 512, mode="nearest") * inside
    )
    vessels = filters.apply_hysteresis_threshold(ridges, *np.percentile(ridges[inside], [94, 99]))
    return image, vessels.astype(np.uint8) * 255


def _save(path: Path, pixels: np.ndarray) -> None:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG")
    write_new(path, stream.getvalue())


def pair_sheet(folder: Path, count: int) -> np.ndarray:
    """The first pairs that `generate` wrote from a retina bundle: a row of images above their labels."""
    images, labels = (
        np.hstack([np.asarray(Image.open(file)) for file in sorted((folder / role).glob("*.png"))[:count]])
        for role in ("images", "labels")
    )
    return np.vstack([images, np.dstack([labels * np.uint8(255)] * 3)])


def demo(out: Location = "medaug-demo") -> Path:
    """Augments a retina and its vessel mask, and generates synthetic ones, with no download.

    Returns the contact sheet's path; `synthetic.png` lies beside it.
    """
    folder = Path(out).expanduser()
    image, label = folder / "source" / "retina.png", folder / "source" / "retina_mask.png"
    for path, pixels in zip((image, label), retina(), strict=True):
        _save(path, pixels)
    augment(image, folder, "fundus", label, copies=_COPIES)
    generate("retina_two_stage", folder / "synthetic", _PAIRS)
    _save(folder / "synthetic.png", pair_sheet(folder / "synthetic", _PAIRS))
    return preview(image, folder / "preview.png", "fundus", label, copies=_COPIES // 2)
