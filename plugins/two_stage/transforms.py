from dataclasses import dataclass
from typing import ClassVar

from medaug_monai import BundleName, NewImage, NewPair


@dataclass(eq=False, kw_only=True)
class RandTwoStaged(NewPair):
    """Replaces the image and its label with a new synthetic pair, in 2D.

    The pair is a whole picture, stretched to the sample's size, so put this before any patch. A binary label keeps
    the value that it marks its foreground with. A second image or label is refused, as it would no longer match.

    Args:
        bundle: A `two_stage` or `one_stage` bundle: a folder, or a shipped name.
    """

    bundle: BundleName = "retina_two_stage"

    example: ClassVar = {"bundle": "retina_two_stage"}


@dataclass(eq=False, kw_only=True)
class RandLabelToImaged(NewImage):
    """Draws a new image for the sample's own label, in 2D. Each call gives other colours, light and texture.

    The label and the image's black surround stay. It expects a whole picture, so put this before any patch.

    Args:
        bundle: A `two_stage` or `label_to_image` bundle: a folder, or a shipped name.
    """

    bundle: BundleName = "retina_two_stage"

    example: ClassVar = {"bundle": "retina_two_stage"}
