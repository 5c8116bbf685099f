import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from shiphold.stats import msprt
from shiphold.stats.msprt import Arm, log_ratio, reach_below

PRIOR = 0.01


def arm_of(values):
    return Arm(len(values), float(np.mean(values)), float(np.var(values)), PRIOR)


def exact_log_ratio(values, mean):
    logs = np.log1p(np.outer(msprt._STAKES, np.asarray(values) / mean - 1)).sum(axis=1)
    return special.logsumexp(logs + msprt._log_weights(PRIOR))


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(0, 1), max_size=40), st.floats(0.001, 1))
def test_two_moments_never_claim_more_than_the_values_themselves(values, mean):
    values = [*values, 0.3]
    assert log_ratio(arm_of(values), np.array([mean]))[0] <= exact_log_ratio(values, mean) + 1e-9


@pytest.mark.parametrize("rate", [0.002, 0.3, 0.99])
def test_the_ratio_has_expectation_one_under_the_true_rate(rate):
    n = 200
    ratios = [exact_log_ratio([0] * n, rate)]
    ratios += [
        log_ratio(arm_of([1] * k + [0] * (n - k)), np.array([rate]))[0] for k in range(1, n + 1)
    ]
    assert special.logsumexp(ratios + stats.binom.logpmf(range(n + 1), n, rate)) == pytest.approx(
        0, abs=1e-6
    )


@pytest.mark.parametrize(
    "arms",
    [
        (Arm(500, 0.8, 0.16, PRIOR), Arm(500, 0.2, 0.16, PRIOR)),
        (Arm(100, 0.03, 0.0291, PRIOR), Arm(9900, 0.999, 0.000999, PRIOR)),
        (Arm(10**6, 0.05, 0.001, PRIOR), Arm(10**4, 0.95, 0.001, PRIOR)),
    ],
)
def test_the_reach_is_that_of_the_furthest_pair_of_means_not_rejected(arms):
    def evidence(arm, distance):
        return log_ratio(arm, np.array([max(arm.mean - distance, 1e-15)]))[0]

    def least(reach):
        parts = np.linspace(0, reach, 200)
        return min(evidence(arms[0], part) + evidence(arms[1], reach - part) for part in parts)

    exact = optimize.brentq(lambda reach: least(reach) + math.log(0.01), 1e-6, 0.5, rtol=1e-4)
    assert reach_below(arms, 0.01) == pytest.approx(exact, rel=0.02)
    assert reach_below(arms, 0.01) > exact * 0.995


def test_no_events_leave_room_for_more_than_the_one_look_bound():
    reach = reach_below([arm_of([1] * 300)], 0.025)
    assert 1 < reach / (1 - 0.025 ** (1 / 300)) < 2.5


def test_a_rare_huge_value_that_was_not_yet_seen_stays_covered_at_every_look():
    random, looks, misses = np.random.default_rng(0), np.geomspace(2, 3000, 25).astype(int), 0
    for _ in range(150):
        values = np.where(random.random(3000) < 0.003, 0, 0.99)
        arms = (arm_of(values[:n]) for n in looks)
        misses += any(arm.mean - reach_below([arm], 0.05) > 0.99 * 0.997 for arm in arms)
    assert misses <= 0.05 * 150
