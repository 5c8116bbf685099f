"""The properties that the promise rests on."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.stats import rates
from shiphold.stats.betting import Betting
from shiphold.stats.one_look import OneLook
from shiphold.stats.single_cases import worse_by_betting

seeded = settings(derandomize=True, database=None, deadline=None)
differences = st.integers(1, 30).flatmap(
    lambda n: st.lists(
        st.lists(st.integers(-1, 1), min_size=n, max_size=n), min_size=1, max_size=30
    )
)


def bet(rounds, line=-0.05, alpha=0.025):
    d = np.array(rounds)
    return Betting((d > 0).sum(1), (d < 0).sum(1), d.shape[1], line=line, gap=0.05, alpha=alpha)


@seeded
@given(differences, st.floats(-0.99, 0.99))
def test_the_sequential_interval_agrees_with_the_test_at_every_line(rounds, line):
    evidence = bet(rounds)
    low = evidence.lower_bound()
    assert -1 <= low <= np.mean(rounds) + 1e-12
    assert evidence.exceeds(line) == (line < low) or line == pytest.approx(low, abs=1e-9)


@pytest.mark.parametrize(
    "cases", [[(0.0, 0.05)], [(0.9, 0.0), (0.0, 1.0)], [(0.7, 0.2)], [(0.3, 0.4), (0.0, 0.0)]]
)
def test_the_exact_chance_of_ever_winning_at_the_true_mean_is_within_alpha(cases):
    """Each case has its chances of D = 1 and D = −1. Every path is followed to its end."""
    truth, alpha = np.mean([up - down for up, down in cases]), 0.4
    draws = [[(1, up), (-1, down), (0, 1 - up - down)] for up, down in cases]
    rounds = [([d for d, _ in r], math.prod(p for _, p in r)) for r in product(*draws)]

    def chance_of_winning(played):
        if played and bet(played, truth, alpha).exceeds(truth):
            return 1.0
        if len(played) == 7:
            return 0.0
        return sum(p * chance_of_winning([*played, d]) for d, p in rounds if p > 1e-9)

    assert chance_of_winning([]) <= alpha


def test_fifteen_passes_out_of_fifteen_cannot_rule_out_a_five_point_drop():
    one = np.ones(15, int)
    assert not bet([[0] * 15]).exceeds(-0.05)
    assert not OneLook(one, one, one, one, alpha=0.025).exceeds(-0.05)


def test_a_tiny_margin_does_not_slow_the_detection_of_a_large_drop():
    ups, downs = np.full(3, 20), np.zeros(3, int)
    assert Betting(ups, downs, 20, line=0, gap=0.001, alpha=0.025).exceeds(0)


@pytest.mark.parametrize("pattern", [[0] * 10, [1, -1, 0, 0, 0, 0, 0, 0, 0, 0]])
def test_the_shortfall_is_about_what_it_then_takes(pattern):
    guess = 4 * (1 + bet([pattern] * 4).shortfall(-0.05))
    taken = next(n for n in range(4, 400) if bet([pattern] * n).exceeds(-0.05))
    assert guess == pytest.approx(taken, rel=0.25)


def test_an_unchanged_case_is_rarely_ever_confirmed_however_often_it_is_looked_at():
    before, after = (np.random.default_rng(0).random((2, 20_000, 60)) < 0.5).cumsum(axis=2)
    alpha_for_each = 0.05 * 20_000
    looks = [
        worse_by_betting(before[:, n], after[:, n], np.full(20_000, n + 1), alpha=alpha_for_each)
        for n in range(60)
    ]
    assert 0.01 < np.any(looks, axis=0).mean() <= 0.05


@pytest.mark.parametrize(("a", "b"), [(0.64, 0.88), (20, 20), (0.5, 0.03), (9, 1)])
@pytest.mark.parametrize(("cases", "trials"), [(10, 5), (50, 4), (30, 40)])
def test_the_pass_rate_interval_covers_the_rate_on_cases_like_these(a, b, cases, trials):
    rng, n = np.random.default_rng(5), np.full(cases, trials)
    found = [rates.pass_rate(rng.binomial(n, rng.beta(a, b, cases)), n) for _ in range(600)]
    assert np.mean([each.low <= a / (a + b) <= each.high for each in found]) >= 0.93
    assert all(each.high > each.low for each in found)
