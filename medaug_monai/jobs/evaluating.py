"""`medaug evaluate`."""

import json
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import trange

from ..errors import InputError
from ..evaluation import report, results
from ..evaluation.arms import ARMS, Arms
from ..evaluation.held_out import HeldOut
from ..execution.budgets import check_budget, deadline
from ..files.cases import Case, Location, listed_cases
from ..files.output import write_whole
from ..generative.bundle import Bundle, read_json
from ..generative.making import Maker
from ..learning.checkpoints import identity_of
from ..learning.fingerprints import Fingerprints
from ..learning.form import Form
from ..learning.pictures import WHITE, Picture, load, survey, with_shorter_side
from ..learning.runtime import Runtime
from ..pages import tile
from ..segmentation.training import SegmenterSettings
from ..transforms.seeding import generator_for_name

_DEFAULT_MINUTES = 30
_FEWEST_PAIRS, _MOST_PAIRS, _MOST_PAIR_BYTES = 16, 10_000, 4 << 30


class _Synthetic:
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


def _labelled_form(bundle: Bundle, cases: Sequence[Case]) -> Form:
    """A translation keeps whatever label its input has, so such a bundle takes its classes from the datalist."""
    if bundle.form.is_labelled:
        return bundle.form
    if not bundle.synthesiser.can("translate"):
        raise InputError(f"{bundle.folder} learnt without labels, so its samples cannot train a segmenter")
    own = survey(cases)[0]
    return bundle.form.model_copy(update={"classes": own.classes, "aspect": own.aspect})


def _earlier_steps(out: Path, identity: str) -> int | None:
    """A resumed job must keep its steps, which a budget of minutes would not give again."""
    plan = out / "runs" / "plan.json"
    if plan.exists() and (earlier := read_json(plan)).get("identity") == identity:
        return int(earlier["steps"])
    if out.is_file() or any(path.exists() for path in (plan, out / "results.json", out / "report.html")):
        raise InputError(f"{out} holds other results, or is a file; choose another output folder")
    return None


def evaluate(
    bundle: Location,
    datalist: Location,
    out: Location,
    minutes: float | None = None,
    seeds: int = 3,
    steps: int | None = None,
    also_test: Sequence[Location] = (),
    arms: Sequence[str] = tuple(ARMS),
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Measures whether pretraining on the bundle's synthetic pairs helps. Returns what it writes to `results.json`.

    Args:
        datalist: Its training section trains the segmenters, and its test section scores them.
        minutes: For the whole job; by default 30.
        steps: Instead of `minutes`: SYNTH's steps. The other arms have twice as many in all.
        also_test: More datalists, such as another site's, whose test sections are reported apart.
        settings: Changes to the bundle's segmenter settings, such as `{"width": 32}`.
    """
    check_budget(minutes, steps)
    ends_at, out, source = deadline(minutes or _DEFAULT_MINUTES), Path(out).expanduser(), Bundle.named(bundle)
    if minutes and steps:
        raise InputError("give minutes or steps, not both")
    if seeds < 1 or not arms or not set(arms) <= set(ARMS):
        raise InputError(f"evaluate takes at least one seed, and arms from {', '.join(ARMS)}")
    size = min(source.family.size, source.family.segmenter_size)  # synthetic images must not be the blurred ones
    chosen = SegmenterSettings.from_layers(source.family.segmenter.model_dump(), {"size": size}, settings or {})
    cases = listed_cases(datalist)
    if cases[0].label is None:
        raise InputError(f"{datalist}: the training entries need labels")
    form = _labelled_form(source, cases)
    seen = {f"the bundle {source.folder.name}": source.trained_on, "the training section": Fingerprints.of(cases)}
    tests = [HeldOut(location, form, seen) for location in (datalist, *also_test)]
    identity = identity_of(cases, source.digest, chosen.model_dump(mode="json"), minutes, steps)
    steps = _earlier_steps(out, identity) or steps

    size = chosen.size or size
    trial = Arms(arms, chosen, size, form, load(cases, form, size, for_generator=False))
    maker = _Synthetic(source, trial)
    if steps is None:
        images = [tests[0].first_image()] * sum(len(test.cases) for test in tests)
        steps = trial.affordable_steps(ends_at, seeds, images, maker.seconds_a_step() * trial.use_synthetic)
    write_whole(out / "runs" / "plan.json", json.dumps({"identity": identity, "steps": steps}).encode())
    synthetic = maker.pictures(steps) if trial.use_synthetic else []
    for seed in range(seeds):
        for arm, segmenter in trial.train(synthetic, steps, seed, out / "runs", identity):
            for test in tests:
                test.score(arm, segmenter)

    summaries, (by_generator, by_segmenter) = [test.summary() for test in tests], seen.values()
    outcome = {
        "version": results.VERSION,
        "verdict": summaries[0]["verdict"],
        "sentence": summaries[0]["sentence"],
        "bundle": source.folder.name,
        "family": source.family_name,
        "seeds": seeds,
        "steps": steps,
        "training_images": len(cases),
        "generator_only_images": len(set(by_generator.hashes) - set(by_segmenter.hashes)),
        "synthetic_pairs": len(synthetic),
        "segmenter": chosen.model_dump(mode="json", exclude={"weights", "average_mirrors"}),
        "tests": summaries,
    }
    classes = len(form.classes)
    tiles = [t for one in synthetic[:6] for t in (tile(one.image / WHITE), report.label_tile(one.label, classes))]
    write_whole(out / "results.json", json.dumps(outcome, indent=1, allow_nan=False).encode())
    write_whole(out / "report.html", report.render(outcome, [test.shown for test in tests], tiles).encode())
    return outcome
