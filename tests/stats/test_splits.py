import math
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.stats.splits import Splits, Wager

seeded = settings(derandomize=True, database=None, deadline=None)
signs = st.lists(st.sampled_from([1, -1]), min_size=1, max_size=8)


def evidence(wager, cases, mean=1.0):
    """Each case has its differences in order, those of the first rounds first."""
    d = np.array([case for case in cases if any(case[: wager.rounds])]).reshape(-1, len(cases[0]))
    early = np.count_nonzero(d[:, : wager.rounds], axis=1)
    return Splits(wager, early, (d > 0).sum(axis=1), (d < 0).sum(axis=1), mean)


@seeded
@given(signs, st.integers(1, 4), st.floats(-0.5, 0.5))
def test_the_wealth_is_the_mean_over_which_splits_came_first(splits, early, line):
    early, wager = min(early, len(splits)), Wager(rounds=4, pairs=4, stake=0.6, goal=1.0)
    firsts = ([*first, *[0] * (4 - early)] for first in combinations(splits, early))
    mean = np.mean([math.prod(1 + 0.6 * (d - line) for d in first) for first in firsts])
    counts = np.array([[early], [splits.count(1)], [splits.count(-1)]])
    assert wager.log_wealth(wager.log_gains(*counts, line).sum(), line) == pytest.approx(
        np.log(mean)
    )


@pytest.mark.parametrize(
    "cases", [[(0.3, 0.6), (0.0, 0.0)], [(0.5, 0.5), (0.0, 1.0)], [(0.6, 0.3), (0.1, 0.1)]]
)
def test_the_exact_chance_of_ever_winning_at_the_true_mean_is_within_alpha(cases):
    """Each case has its chances of D = 1 and D = −1. Every path is followed to its end."""
    truth, alpha = np.mean([up - down for up, down in cases]), 0.9
    wager = Wager(rounds=1, pairs=len(cases), stake=0.9, goal=-math.log(alpha))
    draws = [[(1, up), (-1, down), (0, 1 - up - down)] for up, down in cases]
    rounds = [(tuple(d for d, _ in r), math.prod(p for _, p in r)) for r in product(*draws)]

    def after(played, latest):
        """The evidence only counts the rounds after the first, so their order is dropped."""
        first, *later = *played, latest
        return first, *sorted(later)

    @cache
    def chance_of_winning(played):
        if played and evidence(wager, np.transpose(played).tolist()).exceeds(truth):
            return 1.0
        if len(played) == 5:
            return 0.0
        return sum(p * chance_of_winning(after(played, d)) for d, p in rounds if p > 1e-9)

    assert 0 < chance_of_winning(()) <= alpha


@seeded
@given(
    st.lists(st.lists(st.integers(-1, 1), min_size=5, max_size=5), min_size=1), st.floats(-0.9, 0.9)
)
def test_the_interval_agrees_with_the_test_and_stays_below_the_mean(cases, line):
    found = evidence(Wager.on(2, 100, margin=0.05, alpha=0.02), cases, mean=0.1)
    low = found.lower_bound()
    assert -1 <= low <= 0.1
    assert found.exceeds(line) == (line < low) or line == pytest.approx(low, abs=1e-5)


def test_there_is_no_wager_on_rounds_that_could_hardly_win_without_noise():
    assert Wager.on(2, 50, margin=0.05, alpha=0.02) is None
    assert Wager.on(2, 50, margin=0.15, alpha=0.02) is not None
