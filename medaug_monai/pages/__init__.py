"""Self-contained HTML reports."""

import base64
import io
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader
from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TILE = 320


def embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def tile(picture: np.ndarray) -> str:
    """From (channels, x, y) between 0 and 1."""
    colours = picture if len(picture) == 3 else picture[[0, 0, 0]]
    image, stream = Image.fromarray(np.ascontiguousarray(np.rint(255 * colours.T), np.uint8)), io.BytesIO()
    image.thumbnail((_TILE, _TILE))
    image.save(stream, "JPEG", quality=88, subsampling=0)
    return embedded(stream.getvalue(), "jpeg")


def chart(figure: Figure) -> str:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=100)
    return embedded(stream.getvalue(), "png")


def render(package: str, template: str, **values: Any) -> str:
    """Fills one of a package's templates, which may extend `page.html.jinja`. Every value is escaped."""
    loader = ChoiceLoader([PackageLoader(package, "."), PackageLoader(__name__, ".")])
    return Environment(loader=loader, autoescape=True).get_template(template).render(values)
