"""The synthetic pictures that the arms train on."""

import math
import time

import numpy as np
from tqdm import trange

from ..generative.bundle import Bundle
from ..generative.making import Maker
from ..learning.pictures import WHITE, Picture, with_shorter_side
from ..learning.runtime import Runtime
from ..transforms.seeding import generator_for_name
from .arms import Arms

_FEWEST_PAIRS, _MOST_PAIRS, _MOST_PAIR_BYTES = 16, 10_000, 4 << 30


class Synthetic:
    """New pairs or, from a bundle that cannot make labels, new images for the real ones."""

    def __init__(self, bundle: Bundle, arms: Arms) -> None:
        self._real, self._ability = arms.real, bundle.synthesiser.abilities()[0]
        self._maker = Maker.of(bundle, self._ability, Runtime.alone().device)
        self._shape = with_shorter_side((arms.form.aspect, 1), arms.size)
        # As many as hold the pixels that training will see.
        self.pairs_a_step = arms.settings.batch * min(arms.settings.patch, arms.size) ** 2 / math.prod(self._shape)
        self._most = min(_MOST_PAIRS, _MOST_PAIR_BYTES // (math.prod(self._shape) * (2 * arms.form.channels + 1)))

    def picture(self, number: int) -> Picture:
        rng, real = generator_for_name("evaluate", number), self._real[number % len(self._real)]
        if self._ability == "sample":
            return Picture.at(self._shape, *self._maker.pair(rng))
        unit = real.image / np.float32(WHITE)
        if self._ability == "render":
            unit = self._maker.image_for(rng, real.label, unit)
        else:
            unit = self._maker.translated(rng, unit, real.label if self._maker.synthesiser.reads_labels else None)
        return Picture.at(real.label.shape, unit, real.label)

    def seconds_a_step(self) -> float:
        self.picture(0)
        start = time.monotonic()
        self.picture(1)
        return (time.monotonic() - start) * self.pairs_a_step

    def pictures(self, steps: int) -> list[Picture]:
        count = min(max(_FEWEST_PAIRS, round(steps * self.pairs_a_step)), self._most)
        return [self.picture(number) for number in trange(count, desc="synthetic pairs")]
