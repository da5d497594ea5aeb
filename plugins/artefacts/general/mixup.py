from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat

from medaug_monai import Grid, InputError, Layer, Params, Plan

from ..base import values_of
from ..blending import blended
from .mixing import Mixing, holds_shares


@dataclass(eq=False, kw_only=True)
class RandMixUpd(Mixing):
    """Blends the sample with a [partner](#mixing-two-samples), which never weighs more than half: MixUp.

    The mean of two class numbers is a third class, so a label map of one channel is refused by default.

    Args:
        alpha: The partner's weight is the lesser side of a draw from Beta(`alpha`, `alpha`).
        label_maps: `one_hot` blends float labels that have a channel for each class. `binary` also blends one channel
            of 0 and 1. `keep` leaves the sample's own maps, of any kind, as it weighs more.
    """

    alpha: NonNegativeFloat = 0.4
    label_maps: Literal["one_hot", "binary", "keep"] = "one_hot"

    example: ClassVar = {"alpha": 4, "label_maps": "keep"}
    neutral: ClassVar = {"alpha": 0}

    def sample(self, rng: Generator, grid: Grid) -> Params:
        share = rng.beta(self.alpha, self.alpha) if self.alpha else 0.0
        return {"weight": min(share, 1 - share)}

    def _check_blends(self, label: Layer, other: np.ndarray) -> None:
        is_map = label.channels == 1 and self.label_maps == "one_hot"
        if is_map or not (holds_shares(label.on_host()) and holds_shares(other)):
            raise InputError(
                f"RandMixUpd cannot blend {label.name!r}: make it one-hot floats, as AsDiscreted(to_onehot=...) does, "
                'or pass label_maps="binary" for floats of 0 and 1, or label_maps="keep"'
            )

    def contribute(self, plan: Plan, params: Params) -> None:
        for layer, other in self.pairs(plan):
            if layer.is_label and self.label_maps == "keep":
                continue
            if layer.is_label:
                self._check_blends(layer, other)
            if params["weight"]:
                layer.put(blended(values_of(layer), other, params["weight"]), copy=False)
        self.mix_classes(plan, params["weight"])
