"""All that the course of a gate depends on, apart from the agent."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import msgspec
import numpy as np

from shiphold.records.manifest import Caps, Repeats
from shiphold.scorecard.trust.standing import narrowed
from shiphold.scorecard.weighing.bets import Bets
from shiphold.scorecard.weighing.finding import FALSE_SHIP
from shiphold.scorecard.weighing.scope import SCREENS
from shiphold.stats.mixture import fewest_values
from shiphold.stats.types import Counts
from shiphold.suite.schema.policy import Rules

MOST_ROUNDS = 2000
"""No sequential gate is followed further than this."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    cases: int
    candidates: int
    repeats: Repeats
    rules: Rules
    max_calls: int | None = None
    stored: Counts = field(default_factory=lambda: np.zeros(0, int))
    """How many stored baseline trials each case has."""
    shrinkage: float = 1.0
    """The share of a real drop that the judges let through."""

    @property
    def applied(self) -> Rules:
        return narrowed(self.rules, self.shrinkage)

    @cached_property
    def bets(self) -> Bets:
        return Bets.of(self.cases, self.repeats, self.applied, self.candidates)

    def at_margin(self, margin: float) -> Self:
        return replace(self, rules=msgspec.structs.replace(self.rules, max_pass_drop=margin))

    def within(self, caps: Caps, price: float | None) -> Self:
        """Under these caps. That on cost is left out where the price of a call is unknown."""
        paid_for = caps.max_cost_usd / price + 1e-6 if caps.max_cost_usd and price else math.inf
        calls = min(caps.max_agent_calls or math.inf, paid_for)
        return replace(self, max_calls=None if calls == math.inf else int(min(calls, 1e15)))

    def unbounded(self) -> Self:
        """Without the cap and the ceiling. An exact `repeats` stays as it is."""
        ceiling = self.repeats.max if self.repeats.exact else max(self.repeats.max, MOST_ROUNDS)
        repeats = msgspec.structs.replace(self.repeats, max=ceiling)
        return replace(self, repeats=repeats, max_calls=None)

    def baseline_calls(self, rounds: int) -> int:
        screens = SCREENS if self.rules.flaky == "exclude" else 0
        return (screens + rounds) * self.cases - int(np.minimum(self.stored, rounds).sum())

    def calls(self, rounds: int) -> int:
        """The calls of this many rounds on every variant, reruns aside."""
        return self.baseline_calls(rounds) + rounds * self.cases * self.candidates

    def fewest_calls(self, rounds: int) -> int:
        """The same, if all candidates but one stop at their first look."""
        return self.calls(rounds) - (self.candidates - 1) * self.cases * (rounds - self.repeats.min)

    def affords(self, calls: int) -> bool:
        return self.max_calls is None or calls <= self.max_calls

    @property
    def ceiling_calls(self) -> int:
        most = self.calls(self.repeats.max)
        return most if self.max_calls is None else min(most, self.max_calls)

    @property
    def fewest_cases(self) -> int:
        """With fewer cases than this, no number of trials ships."""
        if self.rules.claim == "suite":
            return self.rules.min_cases
        for_claim = fewest_values(self.applied.max_pass_drop, FALSE_SHIP / self.candidates)
        return max(self.rules.min_cases, for_claim)
