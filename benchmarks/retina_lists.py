"""Writes the datalists of docs/retina.md: python benchmarks/retina_lists.py DATA OUT

DATA holds `chase_db1` (images, `_1stHO.png` labels and `fov/`) and `hrf` (`images/`, `labels/` and `fov/`).
"""

import json
import sys
from pathlib import Path


def chase(image):
    label, fov = image.with_name(f"{image.stem}_1stHO.png"), image.parent / "fov" / f"{image.stem}.gif"
    return {"image": str(image), "label": str(label), "fov": str(fov), "group": f"chase_db1/{image.stem[6:8]}"}


def hrf(image):
    root = image.parents[1]
    label, fov = root / "labels" / f"{image.stem}.png", root / "fov" / f"{image.stem}_mask.png"
    return {"image": str(image), "label": str(label), "fov": str(fov)}


if __name__ == "__main__":
    data, out = (Path(argument).resolve() for argument in sys.argv[1:])
    eyes = [chase(image) for image in sorted((data / "chase_db1").glob("*.jpg"))]
    lists = {
        "chase20": {"training": eyes[:20], "test": eyes[20:]},
        "chase2": {"training": [eyes[0], eyes[3]], "test": eyes[20:]},
        "hrf": {"test": [hrf(image) for image in sorted((data / "hrf" / "images").iterdir())]},
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, sections in lists.items():
        (out / f"{name}.json").write_text(json.dumps(sections, indent=1))
