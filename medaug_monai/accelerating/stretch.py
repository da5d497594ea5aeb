"""Which neighbouring converted transforms can be joined."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ..transforms.roles import Key
from ..transforms.step import Step
from .conversion import Conversion
from .fused import Fusedd


@dataclass
class Stretch:
    """Neighbouring converted transforms that can be one of ours."""

    allow_missing_keys: bool
    waits: bool
    keys: dict[Key, None] = field(default_factory=dict)
    floats: list[Key] = field(default_factory=list)
    drops: list[Key] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def takes(self, transform: Any, step: Step) -> bool:
        """Geometry moves all keys together, and what comes before several crops is drawn once for them all."""
        if transform.allow_missing_keys != self.allow_missing_keys or step.sample_count is not None:
            return False
        if step.is_geometric and not self.keys.keys() <= set(transform.keys):
            return False
        return set(transform.keys) <= self.keys.keys() or not any(earlier.is_geometric for earlier in self.steps)

    def add(self, transform: Any, step: Step, conversion: Conversion) -> None:
        self.keys |= dict.fromkeys(transform.keys)
        self.floats += transform.keys if conversion.gives_floats else ()
        self.drops += conversion.drops
        self.steps.append(step)

    def fused(self, labels: Collection[Key]) -> Fusedd:
        keys, own_labels = list(self.keys), [key for key in self.keys if key in labels]
        options: dict[str, Any] = {"floats": self.floats, "drops": self.drops, "steps": self.steps, "waits": self.waits}
        return Fusedd(keys, label_keys=own_labels, allow_missing_keys=self.allow_missing_keys, **options)
