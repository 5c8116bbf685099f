"""Means over steps, with intervals that resample whole sessions.

The resampling is Rubin's Bayesian bootstrap (1981), with one session added that was not seen: the
worst for the lower end, the best for the upper (Gaffke, 2005). So an interval has width on constant
data, and for single steps that pass or fail it is Clopper and Pearson's.
"""

import math

import numpy as np

from shiphold.stats.types import Z_95, Counts, Estimate, Floats

_DRAWS, _FLIPS = 2000, 4000
_MOST_KINDS = 500
_FEWEST_UNBOUNDED = 5


def session_mean(totals: Floats, sizes: Counts, ends: tuple[float, float] | None) -> Estimate:
    """From each session's total and steps. `ends` bound a step's value, if anything does."""
    totals, sizes = totals[sizes > 0], sizes[sizes > 0]
    if not len(sizes):
        return Estimate()
    mean = math.fsum(totals) / int(sizes.sum())
    if (ends := ends or _plausible_ends(totals / sizes)) is None:
        return Estimate(mean)
    kinds, alike = np.unique(totals + 1j * sizes, return_counts=True)
    unseen = _unseen_size(sizes, np.abs(totals - mean * sizes) / (ends[1] - ends[0]))
    low, high = (
        _resampled(np.r_[kinds.real, end * unseen], np.r_[kinds.imag, unseen], np.r_[alike, 1])
        for end in ends
    )
    return Estimate(mean, max(ends[0], min(low[0], mean)), min(ends[1], max(high[1], mean)))


def _unseen_size(sizes: Counts, pulls: Floats) -> float:
    """Longer than the usual one where lengths vary, and where single sessions pull the mean.

    The two factors were chosen by simulation, with long sessions that are unlike short ones.
    """
    return float(
        np.clip(5 * pulls.max(), sizes.mean(), sizes.max()) + 2 * sizes.var() / sizes.mean()
    )


def _plausible_ends(means: Floats) -> tuple[float, float] | None:
    """As far beyond the sessions that were seen as they are apart. They may show too little."""
    least, most = float(means.min()), float(means.max())
    if len(means) < _FEWEST_UNBOUNDED or math.isclose(least, most):
        return None
    below = 2 * least - most
    return below if least < 0 else max(0.0, below), 2 * most - least


def _resampled(totals: Floats, sizes: Floats, alike: Counts) -> tuple[float, float]:
    """The middle 95% of the means. With many kinds of session, their spread is normal."""
    if len(alike) > _MOST_KINDS:
        steps = float(alike @ sizes)
        mean = float(alike @ totals) / steps
        reach = Z_95 * math.sqrt(alike @ (totals - mean * sizes) ** 2) / steps
        return mean - reach, mean + reach
    weights = np.random.default_rng(0).standard_gamma(alike, (_DRAWS, len(alike)))
    low, high = np.quantile((weights @ totals) / (weights @ sizes), [0.025, 0.975])
    return float(low), float(high)


def chance_of_lead(totals: Floats) -> float:
    """How often sessions' differences sum to this much or more, if the two sides are alike.

    Each difference is then as likely with its other sign (Fisher's randomisation test). So this
    holds for sessions of any length, and need not allow for an unseen one.
    """
    totals = np.sort(totals[totals != 0])
    if len(totals) > _MOST_KINDS:
        return math.erfc(totals.sum() / math.sqrt(2 * totals @ totals)) / 2
    flipped = np.random.default_rng(0).integers(0, 2, (_FLIPS, len(totals))) @ totals
    return (1 + int((flipped <= 1e-9 * np.abs(totals).sum()).sum())) / (1 + _FLIPS)
