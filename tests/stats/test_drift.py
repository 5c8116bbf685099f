from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.drift import SUITES, alarm_rate, as_promised, losing_cases, ten_declines, unchanged
from shiphold.stats.drift import FALSE_ALARM_RATE, Watch

BOTH = pytest.mark.parametrize("suite", ["noisy-50", "golden-100"])


@BOTH
def test_ten_declines_of_one_point_are_caught(suite):
    assert alarm_rate(SUITES[suite], ten_declines, 100) >= 0.95


@BOTH
@pytest.mark.parametrize("scenario", [unchanged, losing_cases])
def test_a_hundred_unchanged_checks_stay_within_the_stated_rate(suite, scenario):
    assert alarm_rate(SUITES[suite], scenario, 20) <= FALSE_ALARM_RATE


@pytest.mark.parametrize("suite", ["noisy-500", "golden-20"])
def test_the_decline_that_a_pin_says_it_can_catch_is_caught(suite):
    assert alarm_rate(SUITES[suite], partial(as_promised, checks=1), 60) >= 0.75


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 20), st.floats(0, 1)), min_size=1, max_size=4))
def test_evidence_is_not_expected_to_grow_above_the_references_bound(cases):
    """Exactly, over every result of one round. The first check enters with the weight 1/2."""
    wins, chances = map(np.array, zip(*cases, strict=True))
    every = np.ones(len(cases), bool)
    short = wins.mean() / 20 - Watch(wins, 20).slack(every) - chances.mean()
    if short > 0:
        chances = chances + (1 - chances) * short / (1 - chances.mean())
    results = map(np.array, np.ndindex(*[2] * len(cases)))
    expected = sum(
        np.where(won, chances, 1 - chances).prod() * Watch(wins, 20).add(every, won, 1)
        for won in results
    )
    assert expected <= 0.5 + 1e-9
