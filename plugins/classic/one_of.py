from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat

from medaug_monai import Group, InputError, Step


@dataclass(eq=False, kw_only=True)
class RandOneOfd(Group):
    """Picks one of its steps, which then fires with its own `prob`, as in MONAI's `OneOf`.

    Args:
        steps: Transforms, or entries as in a recipe.
        weights: Each step's relative chance. By default equal.
    """

    weights: tuple[NonNegativeFloat, ...] | None = None

    example: ClassVar = {"steps": [{"blur": {"sigma": (2, 3), "prob": 1}}, {"rotation": {"degrees": 30, "prob": 1}}]}

    def check(self) -> None:
        if not self.steps:
            raise InputError("steps: one_of needs at least one")
        if self.weights is not None and (len(self.weights) != len(self.steps) or not any(self.weights)):
            raise InputError(f"weights: expected {len(self.steps)}, not all zero, but got {self.weights}")

    def choose(self, rng: Generator) -> tuple[Step, ...]:
        bounds = np.cumsum(self.weights or [1] * len(self.steps))
        return (self.steps[bounds.searchsorted(rng.random() * bounds[-1], side="right")],)
