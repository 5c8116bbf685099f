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
    """The mean with a 95% interval over cases; none if the cases all agree.

    Rubin's Bayesian bootstrap (1981), with one unseen case at −1 for the low end and at +1 for the
    high. Resampling only the cases seen is too sure of a small suite, which may lack the rare case
    that breaks. On values of −1 and +1 this is Clopper and Pearson's interval.
    """
    mean = float(differences.mean())
    # Drawing a weight for each distinct value costs the same however many cases there are.
    distinct, counts = np.unique(differences, return_counts=True)
    if len(distinct) == 1:
        return Estimate(mean)
    weights = np.random.default_rng(seed).dirichlet([*counts, 1], size=resamples)
    seen, unseen = weights[:, :-1] @ distinct, weights[:, -1]
    low, high = np.quantile(seen - unseen, 0.025), np.quantile(seen + unseen, 0.975)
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
