import numpy as np
import pytest

from shiphold.stats.correction import corrected_rate, informedness
from shiphold.stats.rates import weighted_sum, wilson
from shiphold.stats.types import Estimate


def seen_through(truth, tpr, tnr, rng):
    return (rng.random(len(truth)) < np.where(truth, tpr, 1 - tnr)).astype(float)


def test_the_corrected_rate_undoes_two_judges_beside_a_code_check():
    rng, cases = np.random.default_rng(0), np.arange(200_000) % 1000
    code, first, second = (rng.random(len(cases)) < p for p in (0.9, 0.8, 0.7))
    verdicts = [seen_through(first, 0.9, 0.8, rng), seen_through(second, 0.85, 0.95, rng)]
    judges = [(wilson(0.9, 100), wilson(0.8, 100)), (wilson(0.85, 100), wilson(0.95, 100))]
    found = corrected_rate(cases, code.astype(float), verdicts, judges)
    assert found.value == pytest.approx(0.9 * 0.8 * 0.7, abs=0.01)


@pytest.mark.parametrize(
    ("rate", "labels", "trials"), [(0.8, 30, 2000), (0.95, 30, 100), (0.3, 500, 60)]
)
def test_its_interval_covers_the_trials_and_the_calibration(rate, labels, trials):
    rng, covered = np.random.default_rng(1), 0
    for _ in range(400):
        said = seen_through(rng.random(trials) < rate, 0.9, 0.9, rng)
        judge = tuple(wilson(rng.binomial(labels, 0.9) / labels, labels) for _ in range(2))
        found = corrected_rate(np.arange(trials), np.ones(trials), [said], [judge])
        covered += found.low <= rate <= found.high
    assert covered >= 0.92 * 400


def test_a_difference_of_rates_has_the_interval_that_newcombe_published():
    found = informedness(wilson(56 / 70, 70), wilson(1 - 48 / 80, 80))
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_a_sum_with_an_unknown_part_is_unknown():
    assert weighted_sum([wilson(0.5, 10), Estimate()], [0.5, 0.5]) == Estimate()
