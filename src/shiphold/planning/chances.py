"""What is believed of each case's chance of success.

The chances are taken to come from one Beta distribution, whose mean and strength are themselves
unknown. So 2 passes out of 2 count for much where every case passed, and for little where the
suite's other cases come and go.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shiphold.stats.types import Counts, Floats

_MEANS = 1 / (1 + np.exp(-np.sinh(np.linspace(-2.8, 2.8, 61))))
_STRENGTHS = np.array([0.02, 0.06, 0.15, 0.3, 0.5, 0.8, 1.2, 2, 3, 5, 10, 20, 50, 100, 300, 1000])
_MOST_TRIALS = 100
"""A case's trials weigh no more than this many: the agent has moved on since."""


@dataclass(frozen=True)
class Belief:
    wins: Counts
    losses: Counts
    priors: Floats
    """Each row is the two parameters of a Beta distribution."""
    weights: Floats

    @classmethod
    def flat(cls, cases: int, chance: float) -> Self:
        """Every case has this chance."""
        none = np.zeros(cases, int)
        return cls(none, none, np.array([[chance, 1 - chance]]) * 1e6, np.ones(1))

    @classmethod
    def learnt(cls, wins: Counts, trials: Counts) -> Self:
        share = _MOST_TRIALS / np.maximum(trials, _MOST_TRIALS)
        wins, losses = (np.rint(n * share).astype(int) for n in (wins, trials - wins))
        means, strengths = (grid.ravel() for grid in np.meshgrid(_MEANS, _STRENGTHS))
        a, b = means * strengths, (1 - means) * strengths
        fit = _log_rising(a, wins) + _log_rising(b, losses) - _log_rising(a + b, wins + losses)
        # Too steady a belief costs a hold and too noisy a one a few points, so lean to the noisy.
        variances = means * (1 - means) * strengths / (strengths + 1)
        weights = np.exp(fit - fit.max()) * variances
        return cls(wins, losses, np.stack([a, b], axis=1), weights / weights.sum())

    @property
    def variance(self) -> float:
        """That of one trial, averaged over the cases, under the likeliest distribution."""
        a, b = self.priors[self.weights.argmax(), :, None] + np.stack([self.wins, self.losses])
        return float((a * b / ((a + b) * (a + b + 1))).mean())

    def draw(self, suites: int, rng: np.random.Generator) -> Floats:
        """A row of chances for each simulated suite."""
        a, b = rng.choice(self.priors, suites, p=self.weights).T[:, :, None]
        return np.asarray(rng.beta(a + self.wins, b + self.losses), np.float32)


def _log_rising(starts: Floats, counts: Counts) -> Floats:
    """For each start x, the sum over the counts n of ln x(x + 1)…(x + n − 1)."""
    above = len(counts) - np.cumsum(np.bincount(counts))
    return np.asarray(np.log(starts[:, None] + np.arange(len(above))) @ above)


def cautious(cases: int) -> Belief:
    """The noisiest agent there is, so a margin that suits it suits any."""
    return Belief.flat(cases, 0.5)


def steady(cases: int) -> Belief:
    return Belief.flat(cases, 0.97)
