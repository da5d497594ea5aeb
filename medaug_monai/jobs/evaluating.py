"""`medaug evaluate`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..evaluation import report, results
from ..evaluation.arms import ARMS, Arms
from ..evaluation.held_out import HeldOut
from ..evaluation.synthetic import Synthetic
from ..execution.budgets import DEFAULT_MINUTES, check_budget, deadline
from ..files.cases import Case, Location, listed_cases
from ..files.results import check_unused, write_results
from ..files.writing import write_whole
from ..generative.bundle import Bundle, read_json
from ..learning.checkpoints import identity_of
from ..learning.fingerprints import Fingerprints
from ..learning.form import Form
from ..learning.pictures import WHITE, load, survey
from ..pages import tile
from ..segmentation.training import SegmenterSettings

_PLAN = "runs/plan.json"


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
    plan = out / _PLAN
    if plan.exists() and (earlier := read_json(plan)).get("identity") == identity:
        return int(earlier["steps"])
    check_unused(out, [_PLAN])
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
    ends_at, out, source = deadline(minutes or DEFAULT_MINUTES), Path(out).expanduser(), Bundle.named(bundle)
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
    maker = Synthetic(source, trial)
    if steps is None:
        images = [tests[0].first_image()] * sum(len(test.cases) for test in tests)
        steps = trial.affordable_steps(ends_at, seeds, images, maker.seconds_a_step() * trial.use_synthetic)
    write_whole(out / _PLAN, json.dumps({"identity": identity, "steps": steps}).encode())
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
    write_results(out, outcome, report.render(outcome, [test.shown for test in tests], tiles))
    return outcome
