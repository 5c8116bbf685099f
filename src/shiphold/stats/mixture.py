"""Evidence on means of bounded values, valid however often it is looked at.

As in `betting`, but the wealth is split beforehand among bettors who each keep one stake. No
order of the data is needed, and it costs little against the best stake in hindsight.
"""

import math

import numpy as np

from shiphold.stats.types import Floats, highest_line

_STAKES = 0.99 * (2 / 3) ** np.arange(12)
_LOG_SHARES = -np.log(np.arange(1, 13)) - np.log((1 / np.arange(1, 13)).sum())


class Mixture:
    """Evidence that the mean of `values` is above a line. None can be below `least`.

    With `per`, the claim is on mean(values)/mean(per), and none of `per` can be above `most`.
    """

    def __init__(
        self,
        values: Floats,
        *,
        least: float,
        alpha: float,
        per: Floats | None = None,
        most: float = 1,
    ) -> None:
        self._values = values
        self._per = np.ones(1) if per is None else per
        self._least = least
        self._most = most
        self._goal = -math.log(alpha)
        scale = float(self._per.mean())
        self._mean = float(values.mean()) / scale if scale else math.inf

    def exceeds(self, line: float) -> bool:
        return self._mean > line and self._log_wealth(self._growth(line)) >= self._goal

    def lower_bound(self) -> float:
        return highest_line(self.exceeds, self._least, min(self._mean, 1e6))

    def shortfall(self, line: float) -> float:
        growth = self._growth(line)
        gaining = growth > 0
        if self._mean <= line or not gaining.any():
            return math.inf
        return max(0.0, float(((self._goal - _LOG_SHARES[gaining]) / growth[gaining]).min()) - 1)

    def _growth(self, line: float) -> Floats:
        """The log of each bettor's factor. A stake is a share of the worst possible loss."""
        worst = max(line * self._most - self._least, 1e-12)
        returns = (self._values - line * self._per) / worst
        return np.array([np.log1p(stake * returns).sum() for stake in _STAKES])

    @staticmethod
    def _log_wealth(growth: Floats) -> float:
        return float(np.logaddexp.reduce(growth + _LOG_SHARES))


def fewest_values(margin: float, alpha: float) -> int:
    """No test can show that a mean is above −margin from fewer zeros, if −1 is possible."""
    return math.ceil(math.log(alpha) / math.log1p(-margin))
