"""Rates averaged over cases, with intervals that allow for repeats of one case being alike."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from shiphold.stats.types import Z_95, Counts, Estimate, Floats


def pass_rate(passes: Counts | Floats, trials: Counts) -> Estimate:
    """The mean of the cases' pass rates. A case with no trials is left out."""
    tried = trials > 0
    if not tried.any():
        return Estimate()
    rates = passes[tried] / trials[tried]
    return _clustered(rates, np.ones(len(rates)), float(np.mean(1 / trials[tried])))


def pass_at_k(passes: Counts, trials: Counts, most: int) -> list[Estimate]:
    """For k = 1, 2, …: the chance that any of k trials passes, 1 − C(n−c, k)/C(n, k)."""
    all_fail = _all_of_k(trials - passes, trials, most)
    return [_clustered(1 - chance, weights, spread) for chance, weights, spread in all_fail]


def pass_pow_k(passes: Counts, trials: Counts, most: int) -> list[Estimate]:
    """For k = 1, 2, …: the chance that all of k trials pass, C(c, k)/C(n, k)."""
    return [_clustered(*terms) for terms in _all_of_k(passes, trials, most)]


def _all_of_k(hits: Counts, trials: Counts, most: int) -> Iterator[tuple[Floats, Floats, float]]:
    """For each k that every tried case allows: C(hits, k)/C(trials, k) of each distinct case."""
    if not trials.any():
        return
    base = int(trials.max()) + 1
    distinct, cases = np.unique((hits * base + trials)[trials > 0], return_counts=True)
    hits, trials = np.divmod(distinct, base)
    weights, chance = cases.astype(float), np.ones(len(cases))
    for k in range(1, min(most, int(trials.min())) + 1):
        chance = chance * np.maximum(hits - k + 1, 0) / (trials - k + 1)
        yield chance, weights, float(weights @ (k / trials) / weights.sum())


def _clustered(rates: Floats, weights: Floats, least_spread: float) -> Estimate:
    """Wilson's interval on an effective sample size, between the cases and the trials.

    The spread of the cases' rates, as a share of the most that it could be, says how much
    repeats of one case add. Half a case that always passes and half a case that never does are
    mixed in, so that a suite on which every case agrees counts as one trial a case.
    """
    cases = float(weights.sum())
    total = float(weights @ rates)
    centre = (total + 0.5) / (cases + 1)
    variance = (float(weights @ rates**2) + 0.5) / (cases + 1) - centre**2
    spread = max(least_spread, variance / (centre * (1 - centre)))
    return wilson(total / cases, cases / spread)


def wilson(rate: float, n: float) -> Estimate:
    """Wilson's 95% score interval (JASA, 1927)."""
    pull = Z_95**2 / n
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Estimate(rate, max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half)))


def clustered_mean(totals: Counts | Floats, sizes: Counts) -> Estimate:
    """The mean over all trials, with a t interval from the cases' totals and sizes."""
    totals, sizes = totals[sizes > 0], sizes[sizes > 0]
    if not len(sizes):
        return Estimate()
    mean, freedom = float(totals.sum() / sizes.sum()), len(sizes) - 1
    if not freedom:
        return Estimate(mean)
    error = math.sqrt(((totals - mean * sizes) ** 2).sum() * len(sizes) / freedom) / int(
        sizes.sum()
    )
    t = student_95(freedom)
    return Estimate(mean, mean - t * error, mean + t * error)


def student_95(freedom: int) -> float:
    """Student's t for a 95% interval, to about 5%."""
    return Z_95 + 2.372 / freedom + 2.823 / freedom**2 + 5.55 / freedom**3


def weighted_sum(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Of independent estimates. It is unknown if any of them is."""
    if any(part.value is None for part in parts):
        return Estimate()
    value = sum(weight * (part.value or 0) for part, weight in zip(parts, weights, strict=True))
    if any(part.low is None or part.high is None for part in parts):
        return Estimate(value)
    below, above = reach(parts, weights)
    return Estimate(value, value - below, value + above)


def reach(parts: Sequence[Estimate], weights: Sequence[float]) -> tuple[float, float]:
    """How far a weighted sum's interval goes down and up (Zou and Donner's MOVER, 2008)."""
    value, low, high = np.array([(p.value, p.low, p.high) for p in parts], float).T * weights
    return math.hypot(*(value - low)), math.hypot(*(high - value))
