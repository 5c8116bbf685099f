import numpy as np
import pytest
from scipy import stats

from shiphold.stats.control import student
from shiphold.stats.sessions import chance_of_lead, session_mean
from tests.online.simulated import DAYS, SESSIONS, alarm_rate, coverage


@pytest.mark.parametrize("hits", [0, 3, 40])
def test_single_steps_get_the_exact_binomial_interval(hits):
    mean = session_mean(1.0 * (np.arange(40) < hits), np.ones(40, int), (0, 1))
    exact = stats.binomtest(hits, 40).proportion_ci()
    assert (mean.low, mean.high) == pytest.approx(tuple(exact), abs=0.01)


def test_many_sessions_get_the_usual_interval():
    scores = np.random.default_rng(0).random(2000)
    mean = session_mean(scores, np.ones(2000, int), (0, 1))
    usual = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (mean.low, mean.high) == pytest.approx(tuple(usual), abs=0.001)


@pytest.mark.parametrize("kind", SESSIONS)
def test_intervals_cover_with_few_and_very_unequal_sessions(kind):
    assert coverage(kind, sessions=8, spread=1.5, runs=40) >= 0.95


@pytest.mark.parametrize(("ahead", "behind"), [(0, 0), (7, 0), (14, 6), (5, 15), (1050, 950)])
def test_sessions_that_differ_alike_get_the_sign_test(ahead, behind):
    totals = np.r_[np.full(ahead, 0.1), np.full(behind, -0.1), np.zeros(9)]
    exact = stats.binom.sf(ahead - 1, ahead + behind, 0.5)
    assert chance_of_lead(totals) == pytest.approx(exact, rel=0.15, abs=0.002)


@pytest.mark.parametrize(("alpha", "freedom"), [(0.025, 4), (1e-4, 13), (1e-6, 2.5)])
def test_students_quantile_is_that_of_scipy(alpha, freedom):
    assert student(alpha, freedom) == pytest.approx(stats.t.isf(alpha, freedom), rel=1e-4)


def test_charts_seldom_cry_wolf_and_catch_a_real_change():
    assert np.mean([alarm_rate(days, 0.1, runs=2) for days in DAYS]) <= 0.05
    assert alarm_rate("thin days", 0.1, runs=1, shift={"time": 100}) == 1
