"""Simulated agents."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from shiphold.exchange import Outcome

_ENDINGS = [
    (Outcome.PROVIDER_ERROR, None),
    (Outcome.OK, True),
    (Outcome.TIMEOUT, None),
    (Outcome.OK, None),
    (Outcome.OK, False),
]


@dataclass(frozen=True)
class Agent:
    success: np.ndarray
    """For each case, its chance of success."""
    timeouts: float = 0.0
    """The share of its failures that are timeouts rather than wrong answers."""
    unmeasured: float = 0.0
    """The chance that a trial is lost to the provider, after all its retries."""
    check_errors: float = 0.0
    """The chance that the check of a wrong answer errs."""
    cost: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = None
    """Draws the cost of one trial of each of these cases."""
    scores: dict[str, float] = field(default_factory=dict)
    """The mean of each score. A trial's score has a beta distribution."""

    def on(self, cases: np.ndarray) -> "Agent":
        return replace(self, success=self.success[cases])

    def answer(self, cases: np.ndarray, rng: np.random.Generator) -> Iterator[dict]:
        """The fields of an attempt on each of these cases."""
        luck = rng.random((4, len(cases)))
        chances = self.unmeasured, self.success[cases], self.timeouts, self.check_errors
        endings = np.select([draw < p for draw, p in zip(luck, chances, strict=True)], range(4), 4)
        costs = self.cost(cases, rng).tolist() if self.cost else [None] * len(cases)
        for ending, cost in zip(endings.tolist(), costs, strict=True):
            outcome, passed = _ENDINGS[ending]
            scores = {name: rng.beta(4 * m, 4 * (1 - m)) for name, m in self.scores.items()}
            yield {"outcome": outcome, "passed": passed, "cost_usd": cost, "scores": scores}


def varied_cost(level: float):
    """Cases differ up to tenfold, and a case's trials by about half."""
    return lambda cases, rng: level * (1 + cases % 10) * rng.lognormal(0, 0.5, len(cases))


def spiky_cost(spikes: float):
    """A trial costs 1, or with this chance 21."""
    return lambda cases, rng: 1.0 + 20 * (rng.random(len(cases)) < spikes)
