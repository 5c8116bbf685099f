"""Evidence that stays valid however often it is looked at.

Testing by betting (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting"). Each round gives every case a difference D in {−1, 0, 1}, and a bettor's wealth is
multiplied by 1 + λ(D − line) for each. If the mean over cases is at most the line, the AM–GM
inequality keeps a whole round's expected factor at most 1, whatever single cases do. So by
Ville's inequality the wealth ever reaches 1/α with probability at most α.
"""

import math

import numpy as np

from shiphold.stats.types import Counts, Floats

_MAX_STAKE = 0.9
_PRIOR_SQUARE, _PRIOR_PAIRS = 0.25, 8
_DIFFERENCES = np.array([1.0, 0.0, -1.0])


class Betting:
    """Evidence from whole rounds of `size` pairs, `ups` of which had D = 1 and `downs` D = −1.

    Stakes are tuned to show that the mean is above `line` when it is truly `gap` above it.
    """

    def __init__(
        self, ups: Counts, downs: Counts, size: int, *, line: float, gap: float, alpha: float
    ) -> None:
        self._counts = np.stack([ups, size - ups - downs, downs], axis=1)
        self._means = np.cumsum(ups - downs) / (size * np.arange(1, len(ups) + 1))
        self.mean = float(self._means[-1])
        self._goal = -math.log(alpha)
        self._stakes = _stakes(ups, downs, size, line, gap)

    def exceeds(self, line: float) -> bool:
        return self.mean > line and self._log_wealth(line) >= self._goal

    def lower_bound(self) -> float:
        return float(self.history(np.array([len(self._means)]))[1][0])

    def history(self, rounds: Counts) -> tuple[Floats, Floats]:
        """The mean and its lower bound, as they stood after each of these numbers of rounds."""
        means = self._means[rounds - 1]
        counts = self._counts * (np.arange(len(self._means)) < rounds[:, None])[..., None]
        low, high = np.full(len(rounds), -1.0), means
        for _ in range(50):  # wealth falls as the line rises, so bisect
            middle = (low + high) / 2
            wealth = (_log_factors(self._stakes, middle[:, None]) * counts).sum(axis=(1, 2))
            is_above = (means > middle) & (wealth >= self._goal)
            low, high = np.where(is_above, middle, low), np.where(is_above, high, middle)
        return means, low

    def shortfall(self, line: float) -> float:
        if self.mean <= line:
            return math.inf
        counts = self._counts.sum(axis=0)
        kelly = (self.mean - line) * counts.sum() / (counts @ (_DIFFERENCES - line) ** 2)
        growth = float(_log_factors(np.array([kelly]), line)[0] @ counts)
        return max(0.0, self._goal - self._log_wealth(line)) / growth if growth > 0 else math.inf

    def _log_wealth(self, line: float) -> float:
        return float((_log_factors(self._stakes, line) * self._counts).sum())


def capped(stakes: Floats, line: float | Floats) -> Floats:
    """The cap keeps the factor of D = −1 positive, at any line."""
    return np.asarray(np.minimum(stakes, _MAX_STAKE / (1 + np.maximum(line, 0.0))))


def _log_factors(stakes: Floats, line: float | Floats) -> Floats:
    returns = _DIFFERENCES - np.asarray(line)[..., None]
    return np.asarray(np.log1p(capped(stakes, line)[..., None] * returns))


def _stakes(ups: Counts, downs: Counts, size: int, line: float, gap: float) -> Floats:
    """A near-Kelly λ for each round, from the rounds before it alone."""
    pairs = _PRIOR_PAIRS + size * np.arange(len(ups))
    square = (_PRIOR_SQUARE * _PRIOR_PAIRS + _total_before(ups + downs)) / pairs
    # Aim at the planned gap until the data shows that the true one is wider or narrower.
    seen, error = _total_before(ups - downs) / pairs - line, np.sqrt(square / pairs)
    aim = np.maximum(np.clip(gap, seen - error, seen + 3 * error), gap / 4)
    # Kelly's stake where pairs go up and down alike. Until one has done either, a bolder one.
    kelly = 2 * aim / (square + np.sqrt(square**2 + 4 * aim**2))
    return np.asarray(np.where(_total_before(ups + downs) > 0, kelly, aim / (square + aim**2)))


def _total_before(counts: Counts) -> Counts:
    return np.cumsum(counts) - counts
