"""The shapes that the statistics take and give."""

from collections.abc import Callable
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Counts = NDArray[np.integer[Any]]
    Floats = NDArray[np.floating[Any]]
    Flags = NDArray[np.bool_]
else:  # a command that only shows an estimate does not wait for numpy
    Counts = Floats = Flags = Any


class Estimate(Struct, frozen=True):
    """A value and its interval. What could not be measured is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Evidence(Protocol):
    """One-sided evidence that a mean difference, which lies in [−1, 1], is above some line."""

    def exceeds(self, line: float) -> bool:
        """Whether the mean is established to be above the line."""

    def lower_bound(self) -> float:
        """The mean is established to be above every line below this one."""

    def shortfall(self, line: float) -> float:
        """How many times the present data it would take in addition, if it went on alike."""


class Either(Struct, frozen=True):
    """Two kinds of evidence on one mean, which share an error rate."""

    first: Evidence
    second: Evidence

    def exceeds(self, line: float) -> bool:
        return self.first.exceeds(line) or self.second.exceeds(line)

    def lower_bound(self) -> float:
        return max(self.first.lower_bound(), self.second.lower_bound())

    def shortfall(self, line: float) -> float:
        return min(self.first.shortfall(line), self.second.shortfall(line))


def highest_line(exceeds: Callable[[float], bool], low: float, high: float) -> float:
    """By bisection, to six digits."""
    while high - low > 1e-6 * max(abs(low), abs(high), 1e-6):
        middle = (low + high) / 2
        low, high = (middle, high) if exceeds(middle) else (low, middle)
    return low


def critical_value(alpha: float) -> float:
    """The normal quantile with `alpha` above it."""
    return -NormalDist().inv_cdf(alpha)


Z_95 = critical_value(0.025)
