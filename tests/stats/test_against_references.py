"""Our figures beside scipy's, statsmodels' and plain enumeration, on seeded random inputs."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from shiphold.stats import paired, rates
from shiphold.stats.one_look import OneLook
from shiphold.stats.single_cases import fisher, worse_by_fisher
from shiphold.stats.types import critical_value

seeded = settings(derandomize=True, database=None, deadline=None)


def counts(most):
    return st.integers(1, most).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@pytest.mark.parametrize("alpha", [0.025, 0.005, 0.2])
def test_critical_values_are_scipys(alpha):
    assert critical_value(alpha) == pytest.approx(stats.norm.isf(alpha))


@seeded
@given(counts(300))
def test_the_pass_rate_at_one_trial_a_case_has_wilsons_interval(count):
    passes, n = count
    found = rates.pass_rate((np.arange(n) < passes).astype(int), np.ones(n, int))
    assert (found.low, found.high) == pytest.approx(proportion_confint(passes, n, method="wilson"))


@seeded
@given(counts(60), counts(60))
def test_fishers_test_is_scipys(before, after):
    table = [[before[0], before[1] - before[0]], [after[0], after[1] - after[0]]]
    expected = stats.fisher_exact(table, alternative="greater").pvalue
    assert fisher(*before, *after)[0] == pytest.approx(expected)


@seeded
@given(st.integers(0, 2000), st.integers(0, 2000))
def test_mcnemars_test_is_statsmodels(gains, losses):
    expected = mcnemar([[0, gains], [losses, 0]], exact=True).pvalue
    assert paired.mcnemar(gains, losses) == pytest.approx(expected, abs=1e-12)


@seeded
@given(st.lists(counts(7), min_size=1, max_size=6))
def test_pass_at_k_and_pass_pow_k_count_every_choice_of_k_trials(cases):
    passes, trials = np.array(cases).T

    def enumerated(holds, k):
        draws = ([holds(c) for c in combinations([1] * p + [0] * (n - p), k)] for p, n in cases)
        return np.mean([np.mean(each) for each in draws])

    ks = range(1, trials.min() + 1)
    for figure, holds in [(rates.pass_at_k, any), (rates.pass_pow_k, all)]:
        found = [each.value for each in figure(passes, trials, 99)]
        assert found == pytest.approx([enumerated(holds, k) for k in ks])


def test_the_bootstrap_is_scipys_on_many_cases():
    differences = np.random.default_rng(1).integers(-5, 4, 1000) / 5
    rng = np.random.default_rng(2)
    expected = stats.bootstrap((differences,), np.mean, method="percentile", rng=rng)
    found = paired.bootstrap(differences, seed=0)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.003)
    assert found == paired.bootstrap(differences, seed=0)


def test_the_bootstrap_of_gains_and_losses_is_clopper_and_pearsons():
    found = paired.bootstrap(np.repeat([1.0, -1.0], [3, 9]), seed=0, resamples=100_000)
    exact = 2 * np.array(stats.binomtest(3, 12).proportion_ci()) - 1
    assert (found.low, found.high) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("cases", [5, 12, 30])
def test_the_bootstrap_covers_on_small_suites_where_one_case_in_ten_breaks(cases):
    rng = np.random.default_rng(0)
    before = np.full((400, cases), 0.9)
    after = before * (rng.random(before.shape) > 0.1)
    suites = (rng.binomial(5, after) - rng.binomial(5, before)) / 5
    found = [paired.bootstrap(each, seed=0, resamples=1000) for each in suites]
    assert np.mean([it.low <= -0.09 <= it.high for it in found if it.low is not None]) >= 0.95


def test_the_bootstrap_gives_no_interval_rather_than_one_of_no_width():
    assert paired.bootstrap(np.zeros(30), seed=0).low is None


def test_a_relative_change_has_the_interval_of_a_paired_bootstrap_on_many_cases():
    rng = np.random.default_rng(3)
    before = rng.lognormal(0, 0.5, 800)
    after = before * rng.lognormal(0.2, 0.3, 800)
    expected = stats.bootstrap(
        (before, after),
        lambda b, a: a.mean() / b.mean() - 1,
        paired=True,
        n_resamples=2000,
        rng=rng,
    )
    found = paired.relative_change(before, after)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.005)


def test_one_look_approaches_the_normal_interval_on_much_data():
    n = np.full(50, 4000)
    a, b = np.random.default_rng(4).binomial(n, [[0.6], [0.5]])
    error = np.sqrt((a / n * (1 - a / n) / n + b / n * (1 - b / n) / n).sum()) / 50
    expected = stats.norm(np.mean((a - b) / n), error).ppf(0.025)
    assert OneLook(a, n, b, n, alpha=0.025).lower_bound() == pytest.approx(expected, abs=2e-5)


def test_tarones_correction_spends_nothing_on_cases_that_could_not_be_significant():
    five = np.full(100, 5)
    after = np.where(np.arange(100) < 2, 0, 5)
    assert worse_by_fisher(five, five, after, five, alpha=0.015).sum() == 2
    after = np.where(np.arange(100) < 4, 0, 5)  # 4 × 1/252 is over 0.015
    assert not worse_by_fisher(five, five, after, five, alpha=0.015).any()
