"""Evidence from the first rounds, sharpened by running again only the cases on which they split.

A pair *splits* when one side succeeds and the other does not. In the first rounds a bettor stakes
the same λ on every pair, as in `betting`, and ends with a wealth whose expectation is at most 1.
All of its noise is in which way the splits went.

A case's splits, in those rounds and later, are exchangeable. So the wealth is averaged over every
choice of which of them came first. The average keeps the expectation and loses noise with each
rerun. It is a reverse martingale, so Doob's inequality covers a look after every rerun, provided
that the cases are rerun together, whichever way they split.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shiphold.stats.betting import capped
from shiphold.stats.types import Counts, Flags, Floats, highest_line


@dataclass(frozen=True)
class Wager:
    """The bet on the first rounds' pairs, which is fixed before any is run."""

    rounds: int
    pairs: int
    stake: float
    goal: float
    """The log of the wealth that wins."""

    @classmethod
    def on(cls, rounds: int, cases: int, *, margin: float, alpha: float) -> Self | None:
        """None where so few pairs leave too little room for noise.

        An unchanged agent would, without noise, win twice the goal: Wald's sequential test.
        """
        pairs, goal = rounds * cases, -math.log(alpha)
        stake = float(capped(np.array(2 * goal / (margin * max(1, pairs))), -margin))
        has_room = pairs * math.log1p(stake * margin) >= 1.6 * goal
        return cls(rounds, pairs, stake, goal) if has_room else None

    def log_gains(self, early: Counts, ups: Counts, downs: Counts, line: float) -> Floats:
        """What each case's splits add to the log wealth of rounds without any.

        A case split `early` times in the first rounds. In all, it has gone up and down so often.
        """
        stake = capped(np.array(self.stake), line)
        up, down = np.log1p(stake * np.array([1, -1]) / (1 - stake * line))
        gains = np.full(early.shape, -np.inf)
        for k in range(int(early.max(initial=0)) + 1):
            ways = _log_choose(ups, k) + _log_choose(downs, early - k)
            gains = np.logaddexp(gains, ways + k * up + (early - k) * down)
        return np.asarray(gains - _log_choose(ups + downs, early))

    def log_wealth(self, gains: Floats, line: float) -> Floats:
        """From the sum of the cases' gains."""
        stake = capped(np.array(self.stake), line)
        return np.asarray(self.pairs * np.log1p(-stake * line) + gains)

    def is_in_reach(self, log_wealth: Floats, doubt: Floats) -> Flags:
        """Whether more reruns may well win. `doubt` is the sum over cases of early² / splits.

        Noise of variance V holds the log wealth down by V/2, give or take 2√V.
        """
        noise = self.stake**2 * doubt
        return np.asarray(log_wealth + noise / 2 + 2 * np.sqrt(noise) >= self.goal)


@dataclass(frozen=True)
class Splits:
    """Evidence that the mean difference is above a line. There is an entry for each split case."""

    wager: Wager
    early: Counts
    ups: Counts
    downs: Counts
    mean: float
    """That of the whole rounds. No line above it is claimed, so that the figures agree."""

    def exceeds(self, line: float) -> bool:
        return self.mean > line and self._log_wealth(line) >= self.wager.goal

    def lower_bound(self) -> float:
        return highest_line(self.exceeds, -1.0, self.mean)

    def shortfall(self, line: float) -> float:
        """Whole rounds are what is counted, so this promises nothing until it has won."""
        return 0.0 if self.exceeds(line) else math.inf

    def is_in_reach(self, line: float) -> bool:
        doubt = (self.early**2 / (self.ups + self.downs)).sum()
        hopeful = self.wager.is_in_reach(np.array(self._log_wealth(line)), doubt)
        return self.mean > line and bool(hopeful)

    def _log_wealth(self, line: float) -> float:
        (early, ups, downs), cases = self._distinct
        gains = self.wager.log_gains(early, ups, downs, line) @ cases
        return float(self.wager.log_wealth(gains, line))

    @cached_property
    def _distinct(self) -> tuple[Counts, Counts]:
        """Many cases have the same counts."""
        counts = np.stack([self.early, self.ups, self.downs])
        shape = counts.max(axis=1, initial=0) + 1
        codes, cases = np.unique(np.ravel_multi_index(tuple(counts), shape), return_counts=True)
        return np.stack(np.unravel_index(codes, shape)), cases


def _log_choose(n: Counts, k: Counts | int) -> Floats:
    log_factorials = np.cumsum(np.log(np.arange(int(n.max(initial=0)) + 1).clip(1)))
    taken = np.clip(k, 0, n)
    ways = log_factorials[n] - log_factorials[taken] - log_factorials[n - taken]
    return np.where(taken == k, ways, -np.inf)
