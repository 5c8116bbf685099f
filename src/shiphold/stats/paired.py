"""Figures over paired cases that are reported beside the verdict and never decide it."""

import math

import numpy as np

from shiphold.stats.single_cases import log_choose
from shiphold.stats.types import Z_95, Estimate, Floats


def mcnemar(gains: int, losses: int) -> float:
    """The two-sided p-value of McNemar's exact test."""
    flips = gains + losses
    tail = (log_choose(flips, k) - flips * math.log(2) for k in range(min(gains, losses) + 1))
    return min(1.0, 2 * math.fsum(map(math.exp, tail)))


def bootstrap(differences: Floats, *, seed: int, resamples: int = 4000) -> Estimate:
    """The mean with its 95% percentile interval over cases; none if the cases all agree."""
    mean = float(differences.mean())
    # Drawing how often each distinct value occurs costs the same however many cases there are.
    distinct, counts = np.unique(differences, return_counts=True)
    if len(distinct) == 1:
        return Estimate(mean)
    cases = len(differences)
    draws = np.random.default_rng(seed).multinomial(cases, counts / cases, size=resamples)
    low, high = np.quantile(draws @ distinct / cases, [0.025, 0.975])
    return Estimate(mean, float(low), float(high))


def relative_change(before: Floats, after: Floats) -> Estimate:
    """mean(after)/mean(before) − 1 over the cases known on both sides, by the delta method."""
    known = ~(np.isnan(before) | np.isnan(after))
    before, after = before[known], after[known]
    if not before.any():
        return Estimate()
    ratio = float(after.mean() / before.mean())
    if len(before) < 2:
        return Estimate(ratio - 1)
    error = float((after - ratio * before).std(ddof=1) / before.mean()) / math.sqrt(len(before))
    return Estimate(ratio - 1, max(-1.0, ratio - 1 - Z_95 * error), ratio - 1 + Z_95 * error)
