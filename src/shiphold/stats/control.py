"""Control limits for the mean of some periods' sessions, from a window of reference periods."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct

from shiphold.stats.types import Floats

FEWEST_SESSIONS = 5
FEWEST_PERIODS = 5

_BINS = 200
_TILTS = np.geomspace(1e-3, 1e3, 120)


class Scale(Struct, frozen=True):
    """One on which periods vary about normally, and the way back from it."""

    into: Callable[[float], float]
    back: Callable[[float], float]
    least: float = -math.inf
    most: float = math.inf


SHARES = Scale(
    lambda share: math.asin(math.sqrt(share)),
    lambda angle: math.sin(min(max(angle, 0), math.pi / 2)) ** 2,
    least=0,
    most=1,
)
COUNTS = Scale(math.sqrt, lambda root: max(root, 0) ** 2, least=0)
LOGS = Scale(float, lambda log: min(log, math.log(1e300)))


class _Scatter(Struct, frozen=True):
    """Of some periods' means, on a scale. Thin periods count for less."""

    worth: float
    """In equal periods."""
    middle: float
    squares: float
    usual_size: float


def _scatter(periods: Sequence[Floats], scale: Scale) -> _Scatter:
    sizes = np.array([len(period) for period in periods])
    weights = np.minimum(sizes, np.median(sizes))
    means = np.array([scale.into(float(period.mean())) for period in periods])
    worth = float(weights.sum() ** 2 / (weights @ weights))
    middle = float(np.average(means, weights=weights))
    squares = worth * float(np.average((means - middle) ** 2, weights=weights))
    return _Scatter(worth, middle, squares, float(weights.mean()))


class Reference:
    """Without a change, later periods pass either limit with a chance of at most `alpha`.

    Periods differ by more than their sessions explain, so the limits are Student's, as in the
    two-sample test. For one later period that is the prediction interval. Periods that are thinner
    than the reference's get more room, by what Chernoff's bound allows a mean of so few sessions,
    which holds for rare events and long tails.
    """

    def __init__(self, periods: Sequence[Floats], scale: Scale, alpha: float) -> None:
        self._own, self._scale, self._alpha = _scatter(periods, scale), scale, alpha
        values = np.concatenate(periods)
        self._sessions, self._mean = len(values), float(values.mean())
        unseen = max(scale.least, values.min() - 1), min(scale.most, values.max() + 1)
        self._tails = [
            _Tail(side * (values - self._mean), side * (end - self._mean))
            for side, end in zip((-1, 1), unseen, strict=True)
        ]
        self.centre = scale.back(self._own.middle)

    def limits(self, periods: Sequence[Floats]) -> tuple[float, float]:
        """For the mean of all their sessions."""
        scale, middle = self._scale, self._own.middle
        sizes = np.array([len(period) for period in periods])
        surprise = -math.log(self._alpha) * (1 / sizes.sum() + 1 / self._sessions)
        low = max(scale.least, self._mean - self._tails[0].reach(surprise))
        high = min(scale.most, self._mean + self._tails[1].reach(surprise))
        thinness = math.sqrt(max(0, 1 - sizes.mean() / self._own.usual_size))
        reach = self._reach(_scatter(periods, scale), sizes.sum() ** 2 / (sizes @ sizes))
        below, above = (math.hypot(reach, thinness * (scale.into(x) - middle)) for x in (low, high))
        return min(low, scale.back(middle - below)), max(high, scale.back(middle + above))

    def _reach(self, later: _Scatter, in_the_mean: float) -> float:
        """A mean of sessions is of fewer periods, in effect, where some are much busier."""
        freedom = self._own.worth + later.worth - 2
        variance = (self._own.squares + later.squares) / freedom
        error = math.sqrt(variance * (1 / self._own.worth + 1 / in_the_mean))
        return student(self._alpha, freedom) * error


class _Tail:
    """How far above their mean sessions go, with one more that is as far out as `unseen`."""

    def __init__(self, deviations: Floats, unseen: float) -> None:
        values = np.r_[deviations, unseen]
        counts, edges = np.histogram(values, _BINS)
        totals, _ = np.histogram(values, edges, weights=values)
        places, shares = totals[counts > 0] / counts[counts > 0], counts[counts > 0] / len(values)
        self._cumulants = np.logaddexp.reduce(np.outer(_TILTS, places) + np.log(shares), axis=1)

    def reach(self, surprise: float) -> float:
        """A mean of n passes this with a chance of at most exp(−n × surprise)."""
        return float(np.min((self._cumulants + surprise) / _TILTS))


@lru_cache
def student(alpha: float, freedom: float) -> float:
    """Student's quantile with `alpha` above it. Put as √n cot φ, φ has the density sin^(n−1)."""
    angles = np.geomspace(1e-9, math.pi / 2, 20_001)
    areas = np.cumsum(np.sin((angles[1:] + angles[:-1]) / 2) ** (freedom - 1) * np.diff(angles))
    return math.sqrt(freedom) / math.tan(np.interp(2 * alpha * areas[-1], areas, angles[1:]))
