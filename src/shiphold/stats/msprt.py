"""A mixture sequential probability ratio test (mSPRT) on means of values in [0, 1].

The usual mSPRT (Johari, Koomen, Pekelis and Walsh, "Always valid inference") takes the normal
likelihood with an estimated variance, and so fails on few events and long tails. Here a value x
gives the ratio 1 + s(x/m − 1) against a mean of m, which has expectation 1 under every
distribution with that mean. Mixed over a prior on s, the product over units is a martingale, so by
Ville's inequality it ever reaches 1/α with probability at most α. Independent arms multiply, at
any split, and a bound is the furthest pair of means that the product does not reject.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec import Struct

from shiphold.stats.types import Floats

_STAKES = np.append(0.9 * 0.5 ** np.arange(16), 0.0)
_NO_EFFECT = 0.3
"""The prior's weight on a stake of 0, so that an arm with nothing to say costs the other little."""
_FLOOR = math.log(_NO_EFFECT)
_STANDARD_ERRORS = np.geomspace(0.25, 200, 80)


class Arm(Struct, frozen=True):
    """Independent values in [0, 1]. `variance` divides by n. `prior` is a standard deviation."""

    n: int
    mean: float
    variance: float
    prior: float

    def mirrored(self) -> "Arm":
        return Arm(self.n, 1 - self.mean, self.variance, self.prior)


def reach_below(arms: Sequence[Arm], alpha: float) -> float:
    """How far the sum of one or two true means can lie below that of the observed ones.

    For a difference, mirror the arm that is subtracted. For the reach above, mirror all.
    """
    goal = -math.log(alpha)
    if len(arms) == 1:
        return float(_distances(arms[0], np.array([goal]))[0])
    shares = np.linspace(_FLOOR, goal - _FLOOR, 49)
    return float((_distances(arms[0], shares) + _distances(arms[1], goal - shares)).max())


def _distances(arm: Arm, log_ratios: Floats) -> Floats:
    """How far below its observed mean the arm's evidence reaches each of these levels."""
    if arm.mean < 1e-12:
        return np.zeros_like(log_ratios)
    relative_error = math.sqrt(arm.variance / arm.n) / arm.mean + 1 / arm.n
    means = arm.mean * np.exp(-np.minimum(relative_error * _STANDARD_ERRORS, 30))
    levels, distances = np.append(_FLOOR, log_ratio(arm, means)), np.append(0, arm.mean - means)
    return np.asarray(np.interp(log_ratios, levels, distances, right=arm.mean))


def log_ratio(arm: Arm, means: Floats) -> Floats:
    """The least evidence against each mean that any values with the arm's two moments give.

    The logarithm's third derivative is positive, so that is for values at 0 and at one other
    point. For a rate these are the values themselves.
    """
    point = arm.mean + arm.variance / arm.mean
    there = arm.n * arm.mean / point
    logs = there * np.log1p(_STAKES * (point / means[:, None] - 1))
    logs += (arm.n - there) * np.log1p(-_STAKES) + _log_weights(arm.prior)
    top = logs.max(axis=1)
    return np.asarray(top + np.log(np.exp(np.maximum(logs - top[:, None], -50)).sum(axis=1)))


@cache
def _log_weights(prior: float) -> Floats:
    """The best stake is the effect times a factor, at least 1, that depends on the variance.

    A normal prior on the effect and a log-uniform one on that factor give these weights.
    """
    weights = np.array([math.erf(stake / (prior * math.sqrt(2))) for stake in _STAKES[:-1]])
    return np.asarray(np.log(np.append((1 - _NO_EFFECT) * weights / weights.sum(), _NO_EFFECT)))
