import numpy as np
import pytest
from scipy import stats

from medaug_monai.evaluation.intervals import by_group, interval
from medaug_monai.evaluation.results import summarise
from medaug_monai.segmentation.metrics import METRICS


def test_with_no_effect_of_the_seed_it_is_the_paired_t_interval():
    cases = np.array([0.02, -0.01, 0.04, 0.03, 0.01])
    assert interval(np.tile(cases, (3, 1))) == pytest.approx(stats.ttest_1samp(cases, 0).confidence_interval())


@pytest.mark.parametrize("deviations", [(1, 0, 0.3), (0, 1, 0.3), (1, 1, 1), (0, 0, 1)])
def test_it_covers_the_truth(deviations):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        parts = [rng.normal(0, size, shape) for size, shape in zip(deviations, [(3, 1), (1, 8), (3, 8)], strict=True)]
        low, high = interval(sum(parts))
        covered.append(low < 0 < high)
    assert 0.9 < np.mean(covered) < 0.995


def test_a_group_counts_once_and_an_undefined_score_not_at_all():
    assert by_group(np.array([[1, 3, 5, np.nan]]), ["a", "a", "b", "c"]).tolist() == [[2, 5]]


@pytest.mark.parametrize(
    ("gain", "seeds", "verdict"),
    [(0.05, 3, "helped"), (-0.05, 3, "hurt"), (0, 3, "cannot tell"), (0.05, 1, "cannot tell")],
)
def test_the_verdict_follows_the_interval(gain, seeds, verdict):
    rng = np.random.default_rng(1)
    hardness = rng.uniform(0.5, 0.9, 6)  # far larger than the gain, so only a paired test sees it
    scores = {
        arm: [[dict.fromkeys(METRICS, level + rng.normal(shift, 0.005)) for level in hardness] for _ in range(seeds)]
        for arm, shift in {"classic": 0, "synth_real": gain}.items()
    }
    summary = summarise(scores, list("abcdef"), range(6))
    assert summary["verdict"] == verdict
    assert verdict in summary["sentence"]
