"""How often a judge prefers a candidate to the baseline, and how far order sways it."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from shiphold.judges.pairwise import Preference, Winner
from shiphold.records.manifest import JudgeInfo
from shiphold.stats.rates import pass_rate
from shiphold.stats.types import Estimate


class Pairwise(Struct, frozen=True, kw_only=True):
    """Rates are the candidate's, averaged over cases."""

    schema: str = "shiphold/pairwise@1"
    judge: JudgeInfo
    baseline: str
    candidate: str
    agent_models: list[str]
    """Empty when the run names none, so that the judge may be of the agent's family."""
    cases: int
    pairs: int
    """Those that the rates rest on."""
    forfeits: int
    """Pairs among them that no judge saw, because an agent did not finish."""
    unmeasured: int
    """Trials that one side lacks."""
    errors: int
    first_error: str | None
    win_rate: Estimate
    tie_rate: Estimate
    loss_rate: Estimate
    first_place_rate: Estimate
    """How often the judge chose the answer shown first, when it chose. Unbiased is 0.5."""
    consistency: Estimate
    """How often both orders agreed."""
    judge_calls: int
    judge_cost_usd: float | None

    def exit_status(self) -> int:
        return 4 if self.errors or not self.pairs else 0


class Tally:
    def __init__(self, held_out: Collection[str] = ()) -> None:
        self._held_out = held_out
        self.unmeasured = 0
        self._cases: dict[str, Counter[str]] = {}
        self._all: Counter[str] = Counter()
        self._first_error: str | None = None
        self._cost: float | None = 0.0

    def forfeit(self, case: str, winner: Winner) -> None:
        self._count(case, ["pairs", "forfeits", winner])

    def add(self, case: str, preference: Preference) -> None:
        for order in preference.orders:
            self._all["calls"] += order.calls
            spent = order.spent_usd
            self._cost = None if spent is None or self._cost is None else self._cost + spent
        if preference.winner is None:
            self._all["errors"] += 1
            why = (
                "held out, so the reply is not shown"
                if case in self._held_out
                else preference.error
            )
            self._first_error = self._first_error or f"{case}: {why}"
            return
        chosen = [place for place in preference.places if place != "tie"]
        self._count(case, ["pairs", preference.winner, *chosen, *["chose"] * len(chosen)])
        if preference.places:
            agreed = preference.winner != "tie" or not chosen
            self._count(case, ["asked", "agreed" if agreed else "swayed"])

    def result(self, judge: JudgeInfo, sides: Sequence[str], agent_models: list[str]) -> Pairwise:
        return Pairwise(
            judge=judge,
            baseline=sides[0],
            candidate=sides[1],
            agent_models=agent_models,
            cases=len(self._cases),
            pairs=self._all["pairs"],
            forfeits=self._all["forfeits"],
            unmeasured=self.unmeasured,
            errors=self._all["errors"],
            first_error=self._first_error,
            win_rate=self._rate("candidate", "pairs"),
            tie_rate=self._rate("tie", "pairs"),
            loss_rate=self._rate("baseline", "pairs"),
            first_place_rate=self._rate("first", "chose"),
            consistency=self._rate("agreed", "asked"),
            judge_calls=self._all["calls"],
            judge_cost_usd=self._cost,
        )

    def _count(self, case: str, events: list[str]) -> None:
        self._cases.setdefault(case, Counter()).update(events)
        self._all.update(events)

    def _rate(self, event: str, among: str) -> Estimate:
        hits, tries = ([case[key] for case in self._cases.values()] for key in (event, among))
        return pass_rate(np.array(hits, int), np.array(tries, int))
