"""Trains one segmenter for each arm and seed. Within a seed, all arms start from the same weights."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..learning.form import Form
from ..learning.loop import Budget, Run, seeded
from ..learning.pictures import Picture
from ..learning.runtime import Runtime
from ..learning.trainer import Trainer
from ..segmentation.inference import Segmenter
from ..segmentation.smanet import SMANet
from ..segmentation.training import SegmenterSettings, SegmenterStage

ARMS = {"real": "REAL", "classic": "REAL + classic augmentation", "synth": "SYNTH", "synth_real": "SYNTH+REAL"}
_LENGTHS = {"real": 2, "classic": 2, "synth": 1, "synth_real": 1}  # SYNTH+REAL goes on from SYNTH, so it has 2 in all


@dataclass(frozen=True)
class Arms:
    names: Sequence[str]
    settings: SegmenterSettings
    size: int
    form: Form
    real: Sequence[Picture]

    @property
    def _trained(self) -> list[str]:
        return [arm for arm in ARMS if arm in self.names or (arm == "synth" and "synth_real" in self.names)]

    @property
    def use_synthetic(self) -> bool:
        return "synth" in self._trained

    def _trainer(self, network: SMANet, pictures: Sequence[Picture], augmented: bool, seed: int) -> Trainer:
        return Trainer(SegmenterStage(network, self.settings, pictures, augmented), Runtime.alone(), seed)

    def affordable_steps(self, ends_at: float, seeds: int, tests: Sequence[np.ndarray], seconds_a_step: float) -> int:
        """From a short trial. `tests` are the test images; `seconds_a_step` is any other cost of a step."""
        trainer = self._trainer(self.settings.untrained(self.form), self.real, True, 0)
        times: list[float] = []
        while len(times) < 4 or (sum(times[2:]) < 1.5 and len(times) < 40):
            before = trainer.seconds
            trainer.step(0.5)
            times.append(trainer.seconds - before)
        segmenter, start = Segmenter(trainer.stage.kept, self.size), time.monotonic()  # type: ignore[arg-type]
        segmenter(tests[0])
        scoring = (time.monotonic() - start + 1e-7 * tests[0][0].size) * len(tests) * len(self.names) * seeds
        lengths = seeds * sum(_LENGTHS[arm] for arm in self._trained)
        cost = 1.08 * float(np.mean(times[2:])) * lengths + seconds_a_step
        return max(1, math.floor((ends_at - time.monotonic() - scoring) / cost))

    def train(
        self, synthetic: Sequence[Picture], steps: int, seed: int, folder: Path, identity: str
    ) -> Iterator[tuple[str, Segmenter]]:
        with seeded(seed):
            start = self.settings.untrained(self.form)
        trained: dict[str, SMANet] = {}
        for arm in self._trained:
            trained[arm] = copy.deepcopy(trained["synth"] if arm == "synth_real" else start)
            trainer = self._trainer(trained[arm], synthetic if arm == "synth" else self.real, arm != "real", seed)
            Run(trainer, folder / f"{arm}_seed{seed}", identity).train(Budget(steps=steps * _LENGTHS[arm]))
            if arm in self.names:
                yield arm, Segmenter(trained[arm], self.size)
