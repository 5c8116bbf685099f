"""Which single cases got worse, with one error rate for all of them together."""

import math
from functools import lru_cache

import numpy as np

from shiphold.stats.types import Counts, Flags

_LOG_ODDS = math.log(1.8 / 0.2)
_LOG_TIE = math.log(1.8 * 0.2)


def worse_by_betting(before: Counts, after: Counts, pairs: Counts, *, alpha: float) -> Flags:
    """Cases established to be worse, from the successes on each side in `pairs` pairs of trials.

    Each pair multiplies its case's wealth by (1.8 if `before` succeeded, else 0.2) × (0.2 if
    `after` succeeded, else 1.8). The expectation is at most 1 unless the case got worse, so
    the test may be repeated after every pair. Bonferroni's correction covers the cases.
    """
    log_wealth = pairs * _LOG_TIE + (before - after) * _LOG_ODDS
    return np.asarray(log_wealth >= math.log(len(pairs) / alpha))


def worse_by_fisher(
    before: Counts, before_trials: Counts, after: Counts, after_trials: Counts, *, alpha: float
) -> Flags:
    """Cases established to be worse at one look, by Fisher's exact test.

    Tarone's correction (Biometrics, 1990) spends none of `alpha` on the cases whose totals
    could not reach significance however they were split.
    """
    tables = zip(*(x.tolist() for x in (before, before_trials, after, after_trials)), strict=True)
    p_values, attainable = np.array([fisher(*table) for table in tables]).T
    sizes = np.arange(1, len(p_values) + 1)
    testable = np.searchsorted(np.sort(attainable), alpha / sizes, side="right")
    return np.asarray(p_values <= alpha / sizes[testable <= sizes][0])


@lru_cache(maxsize=4096)
def fisher(before: int, before_trials: int, after: int, after_trials: int) -> tuple[float, float]:
    """The one-sided p-value of a drop, and the smallest that a table with these totals has."""
    total = before + after
    whole = log_choose(before_trials + after_trials, total)
    tail = [
        math.exp(log_choose(before_trials, k) + log_choose(after_trials, total - k) - whole)
        for k in range(before, min(total, before_trials) + 1)
    ]
    return min(1.0, math.fsum(tail)), tail[-1]


def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
