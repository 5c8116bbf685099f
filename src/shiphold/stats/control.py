"""Control limits for the mean of a period's sessions, from a window of reference periods."""

import math
from collections.abc import Callable, Sequence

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


class Reference:
    """A period without a change passes either limit with a chance of at most `alpha`.

    Periods differ by more than their sessions explain, so the limits are Student's prediction
    interval for one more of them. A period that is thinner than those gets more room, by what
    Chernoff's bound allows a mean of so few sessions, which holds for rare events and long tails.
    """

    def __init__(self, periods: Sequence[Floats], scale: Scale, alpha: float) -> None:
        sizes = np.array([len(period) for period in periods])
        weights = np.minimum(sizes, np.median(sizes))
        means = np.array([scale.into(float(period.mean())) for period in periods])
        worth = float(weights.sum() ** 2 / (weights @ weights))  # in equal periods
        self._middle = float(np.average(means, weights=weights))
        variance = np.average((means - self._middle) ** 2, weights=weights)
        spread = math.sqrt(variance * (worth + 1) / (worth - 1))
        self._usual_reach = student(alpha, worth - 1) * spread
        self._usual_size = float(weights.mean())
        self._sessions = int(sizes.sum())
        self._scale, self._surprise = scale, -math.log(alpha)
        values = np.concatenate(periods)
        self._mean = float(values.mean())
        unseen = max(scale.least, values.min() - 1), min(scale.most, values.max() + 1)
        self._tails = [
            _Tail(side * (values - self._mean), side * (end - self._mean))
            for side, end in zip((-1, 1), unseen, strict=True)
        ]
        self.centre = scale.back(self._middle)

    def limits(self, sessions: int) -> tuple[float, float]:
        scale = self._scale
        surprise = self._surprise * (1 / sessions + 1 / self._sessions)
        low = max(scale.least, self._mean - self._tails[0].reach(surprise))
        high = min(scale.most, self._mean + self._tails[1].reach(surprise))
        thinness = math.sqrt(max(0, 1 - sessions / self._usual_size))
        below, above = (
            math.hypot(self._usual_reach, thinness * (scale.into(end) - self._middle))
            for end in (low, high)
        )
        lowest, highest = scale.back(self._middle - below), scale.back(self._middle + above)
        return min(low, lowest), max(high, highest)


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


def student(alpha: float, freedom: float) -> float:
    """Student's quantile with `alpha` above it. Put as √n cot φ, φ has the density sin^(n−1)."""
    angles = np.geomspace(1e-9, math.pi / 2, 20_001)
    areas = np.cumsum(np.sin((angles[1:] + angles[:-1]) / 2) ** (freedom - 1) * np.diff(angles))
    return math.sqrt(freedom) / math.tan(np.interp(2 * alpha * areas[-1], areas, angles[1:]))
