"""Evidence on a mean difference over fixed cases, for data that is looked at once."""

import math

import numpy as np

from shiphold.stats.types import Counts, Floats, critical_value

POWER = 0.8


class OneLook:
    """Evidence that side A's chance of success, averaged over cases, is above side B's.

    The half-width h solves h² = z²(V + h/n), as a score interval does: a true mean that is h
    away brings variance that the sample may not show. So it is never zero, even when every
    trial passes. V is the variance from the trials within each case, and n is the number of
    cases times the fewest trials that any case has on either side.
    """

    def __init__(
        self, a_wins: Counts, a_trials: Counts, b_wins: Counts, b_trials: Counts, *, alpha: float
    ) -> None:
        a, b = a_wins / a_trials, b_wins / b_trials
        fewest = np.minimum(a_trials, b_trials)
        # One trial shows no variance of its own; the squared difference bounds it.
        within = np.where(fewest > 1, _variance(a, a_trials) + _variance(b, b_trials), (a - b) ** 2)
        z = critical_value(alpha)
        self._mean = float((a - b).mean())
        self._error = math.sqrt(within.sum()) / len(a)
        self._linear = z**2 / (len(a) * int(fewest.min()))
        self._constant = (z * self._error) ** 2
        self._half_width = _half_width(self._linear, self._constant)

    def exceeds(self, line: float) -> bool:
        return self.lower_bound() > line

    def lower_bound(self) -> float:
        return max(-1.0, self._mean - self._half_width)

    def shortfall(self, line: float) -> float:
        room = self._mean - line
        if room <= 0:
            return math.inf
        return max(0.0, (self._linear * room + self._constant) / room**2 - 1)

    def detectable_effect(self, power: float = POWER) -> float:
        """The smallest true difference that a sample like this one would show, with this power."""
        return min(1.0, self._half_width + critical_value(1 - power) * self._error)


def planned_effect(cases: int, trials: int, rate: float, *, alpha: float) -> float:
    """What `detectable_effect` comes to before any data, if every case passes at this rate."""
    z, error = critical_value(alpha), math.sqrt(2 * rate * (1 - rate) / (cases * trials))
    half_width = _half_width(z**2 / (cases * trials), (z * error) ** 2)
    return min(1.0, half_width + critical_value(1 - POWER) * error)


def _half_width(linear: float, constant: float) -> float:
    return (linear + math.sqrt(linear**2 + 4 * constant)) / 2


def _variance(rate: Floats, trials: Counts) -> Floats:
    return np.asarray(rate * (1 - rate) / np.maximum(trials - 1, 1))
