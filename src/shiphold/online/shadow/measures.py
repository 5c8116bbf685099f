"""What is measured of each step, and its figures over sessions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from shiphold.online.shadow.steps import Action, Move, Step
from shiphold.stats.sessions import chance_of_lead, session_mean
from shiphold.stats.types import Estimate, Floats

Change = Literal["better", "worse", "indistinguishable"]
Ends = tuple[float, float] | None

SHARE = (0.0, 1.0)
_FALSE_WORSE = 0.01
"""For each measure. Five usually decide, which makes 5% for an unchanged candidate."""


class Figure(Struct, frozen=True):
    value: float | None
    low: float | None
    high: float | None
    steps: int
    sessions: int

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high)


class Contrast(Struct, frozen=True):
    baseline: Figure
    candidate: Figure
    difference: Figure
    """The candidate's value less the baseline's, on the steps that have both."""
    p_worse: float
    """How often an unchanged candidate would look at least this much worse."""
    sessions_worse: int
    sessions_better: int
    change: Change | None


class Measure(Struct, frozen=True):
    of: Callable[[Move, Step], float | None]
    more_is_better: bool = False
    ends: Ends = SHARE

    def sides(self, steps: Sequence[Step]) -> tuple[Floats, Floats]:
        """Not a number where it is not known."""
        old = np.array([self.of(step.baseline, step) for step in steps], float)
        return old, np.array([self.of(step.candidate, step) for step in steps], float)


def _against_production(
    test: Callable[[Action, Action], bool | None],
) -> Callable[[Move, Step], bool | None]:
    def of(move: Move, step: Step) -> bool | None:
        done, action = step.production, move.action
        return test(action, done) if action and done and step.is_answered else None

    return of


MEASURES = {
    "fidelity": Measure(_against_production(lambda own, done: own == done), True),
    "tool_fidelity": Measure(_against_production(lambda own, done: own.tools == done.tools), True),
    "invalid_calls": Measure(lambda move, step: move.is_invalid if step.is_answered else None),
    "premature_stops": Measure(
        _against_production(lambda own, done: not own.tools if done.tools else None)
    ),
    "empty_replies": Measure(lambda move, step: move.is_empty if step.is_answered else None),
    "error_rate": Measure(lambda move, _: move.error is not None),
    "latency_ms": Measure(lambda move, _: move.latency_ms, ends=None),
    "output_tokens": Measure(lambda move, _: move.output_tokens, ends=None),
}


def same_tools(step: Step) -> bool | None:
    old, new = step.baseline.action, step.candidate.action
    return old.tools == new.tools if old and new else None


def same_arguments(step: Step) -> bool | None:
    """Where both sides call the same tools."""
    old, new = step.baseline.action, step.candidate.action
    return old == new if old and same_tools(step) and old.tools else None


def diverges(step: Step) -> bool | None:
    return step.baseline.action != step.candidate.action if step.is_answered else None


class Sessions:
    """The session of each of a list of steps."""

    def __init__(self, of_steps: Iterable[str]) -> None:
        numbers: dict[str, int] = {}
        self._of_steps = np.array([numbers.setdefault(s, len(numbers)) for s in of_steps], int)
        self.ids = list(numbers)

    def figure(self, values: Floats, ends: Ends = SHARE) -> Figure:
        totals, sizes = self._sums(values)
        mean = session_mean(totals, sizes.astype(int), ends)
        return Figure(mean.value, mean.low, mean.high, int(sizes.sum()), int((sizes > 0).sum()))

    def contrast(self, old: Floats, new: Floats, more_is_better: bool, ends: Ends) -> Contrast:
        difference = self.figure(new - old, ends and (ends[0] - ends[1], ends[1] - ends[0]))
        losses, _ = self._sums(old - new if more_is_better else new - old)
        return Contrast(
            baseline=self.figure(old, ends),
            candidate=self.figure(new, ends),
            difference=difference,
            p_worse=(p_worse := chance_of_lead(losses)),
            sessions_worse=int((losses > 0).sum()),
            sessions_better=int((losses < 0).sum()),
            change=_change(difference, p_worse, more_is_better),
        )

    def means(self, values: Floats) -> dict[str, float]:
        sums = zip(self.ids, *self._sums(values), strict=True)
        return {id: float(total / size) for id, total, size in sums if size}

    def _sums(self, values: Floats) -> tuple[Floats, Floats]:
        is_known = ~np.isnan(values)
        totals = np.bincount(self._of_steps, np.where(is_known, values, 0), len(self.ids))
        sizes = np.bincount(self._of_steps, is_known, len(self.ids))
        return totals.astype(float), sizes.astype(float)


def _change(difference: Figure, p_worse: float, more_is_better: bool) -> Change | None:
    """The interval allows for a long session that was not seen, which must not excuse a fault."""
    if difference.low is None or difference.high is None:
        return None
    if p_worse <= _FALSE_WORSE:
        return "worse"
    is_better = difference.low > 0 if more_is_better else difference.high < 0
    return "better" if is_better else "indistinguishable"
