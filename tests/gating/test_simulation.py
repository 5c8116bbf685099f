"""A quick, seeded part of benchmarks/verdicts."""

import pytest
from scipy import stats

from benchmarks.verdicts import scenarios
from benchmarks.verdicts.measure import measure


def at_most(rate, runs):
    """The share that a true `rate` stays within in 999 samples of 1,000."""
    return stats.binom(runs, rate).ppf(0.999) / runs


@pytest.mark.parametrize(
    ("suite", "change", "calls", "verdict"),
    [
        ("golden-20", "unchanged", 670, "ship"),
        ("golden-100", "unchanged", 550, "ship"),
        ("golden-100", "unchanged, 20 stored rounds", 280, "ship"),
        ("noisy-50", "15 points worse", 440, "block"),
        ("golden-500", "15 points worse", 560, "block"),
        ("golden-20", "one case broken", 90, "block"),
        ("golden-100", "one case broken", 420, "block"),
    ],
)
def test_a_gate_reaches_the_right_verdict_in_few_calls(suite, change, calls, verdict):
    found = measure(scenarios.reference(suite)[change], runs=80)
    assert getattr(found, verdict) >= 0.95
    assert found.calls <= 1.15 * calls


@pytest.mark.parametrize(
    "name",
    [
        "15 cases, all pass",
        "failures are timeouts",
        "0.2% of trials unmeasured",
        "exactly 5 repeats",
        "cost limit of 20%",
        "flaky: exclude",
        "claim: population, 1 case in 20 broken",
        "compare, 3 to 30 trials, noisy",
        "compare, timeouts and 5% unmeasured",
    ],
)
def test_the_promise_is_kept(name):
    unchanged, at_the_margin = (
        measure(each, runs=60) for each in (scenarios.promise() | scenarios.options())[name]
    )
    assert unchanged.block <= at_most(0.05, 60)
    assert at_the_margin.ship <= at_most(0.025, 60)


def test_a_drop_on_the_flaky_cases_rarely_ships():
    """Its unchanged candidate is that of golden-100, above."""
    _, at_the_margin = scenarios.promise()["drop on the flaky cases"]
    assert measure(at_the_margin, runs=60).ship <= at_most(0.025, 60)


def test_a_true_drop_seen_through_a_judge_rarely_ships():
    _, worse = scenarios.judged()["90%/90%, 200 labels"]
    found = measure(worse, runs=40)
    assert found.ship <= at_most(0.025, 40)
    assert 1 - found.covered <= at_most(0.05, 40)
