"""Simulated trials of a baseline and one candidate, in many gates at once.

None of them depends on the margin or on a cap, so one set serves to try them all.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shiphold.planning.reruns import Cases, Reruns
from shiphold.planning.shape import MOST_ROUNDS, Shape
from shiphold.scorecard.finding import FALSE_BLOCK_ON_DELTA, FALSE_SHIP
from shiphold.stats.betting import Betting
from shiphold.stats.one_look import OneLook
from shiphold.stats.types import Counts, Flags, Floats

_ROUNDS_BY_CASE = 20
"""Later rounds are drawn as totals, since chance alone makes hardly any suspects by then."""
_LOOK_AGAIN = 1.08
"""A long gate is looked at only when it has grown by this factor, which errs towards longer."""
_NEAR = 1.6
"""Wealth is about exp(z²/2) at best, so a gate whose z² is below this × ln(1/α) is not asked."""


@dataclass(frozen=True)
class Look:
    """What Δ is shown to be, in each gate."""

    worse: Flags
    no_worse: Flags


class Trials(Protocol):
    gates: int

    def rounds(self, shape: Shape) -> list[int]:
        """The rounds after which a gate looks."""

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look: ...

    def on_the_way(self, rounds: int) -> Reruns:
        """The reruns of a gate that goes on after this round."""

    def closing(self, rounds: int) -> Reruns:
        """All the reruns of a gate whose last round this is."""


def simulate(shape: Shape, chances: Floats, drop: float = 0.0) -> Trials:
    """The candidate loses `drop` on average, each case in proportion to its chance."""
    rate = np.maximum(chances.mean(axis=1, keepdims=True), 1e-9)
    after = chances * np.maximum(0, 1 - drop / rate)
    return (_Exact if shape.repeats.exact else _Sequential)(shape, chances, after)


class _Exact:
    def __init__(self, shape: Shape, before: Floats, after: Floats) -> None:
        rng, rounds = np.random.default_rng(1), shape.repeats.max
        b, a = rng.binomial(rounds, before), rng.binomial(rounds, after)
        n = np.full(shape.cases, rounds)
        rise, fall = (alpha / shape.candidates for alpha in (FALSE_SHIP, FALSE_BLOCK_ON_DELTA))
        self.gates = len(before)
        self._rise = [OneLook(x, n, y, n, alpha=rise) for x, y in zip(a, b, strict=True)]
        self._fall = [OneLook(y, n, x, n, alpha=fall) for x, y in zip(a, b, strict=True)]
        cases = Cases(before, after, b - a, np.full(b.shape, rounds))
        self._reruns = cases.rerun(shape.rules.case_regression, shape, rng)

    def rounds(self, shape: Shape) -> list[int]:
        return [shape.repeats.max]

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look:
        return Look(
            np.array([each.exceeds(shape.rules.tolerated_drop) for each in self._fall]),
            np.array([each.exceeds(-shape.rules.max_pass_drop) for each in self._rise]),
        )

    def on_the_way(self, rounds: int) -> Reruns:
        return Reruns.none(self.gates)

    def closing(self, rounds: int) -> Reruns:
        return self._reruns


class _Sequential:
    def __init__(self, shape: Shape, before: Floats, after: Floats) -> None:
        self.gates = len(before)
        self._shape = shape
        self._rng = np.random.default_rng(1)
        self._cases = [Cases(before, after, *np.zeros((2, *before.shape), np.int8))]
        self._on_the_way = [Reruns.none(self.gates)]
        self._closing: dict[int, Reruns] = {}
        self._ups = self._downs = np.zeros((self.gates, 0), int)

    def rounds(self, shape: Shape) -> list[int]:
        looks = [shape.repeats.min]
        while looks[-1] < (most := min(shape.repeats.max, MOST_ROUNDS)):
            looks.append(min(most, max(looks[-1] + 1, int(looks[-1] * _LOOK_AGAIN))))
        return looks

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look:
        self._play_to(rounds)
        ups, downs, rules = self._ups[:, :rounds], self._downs[:, :rounds], shape.rules
        return Look(
            _shown(downs, ups, rules.tolerated_drop, FALSE_BLOCK_ON_DELTA, shape, among),
            _shown(ups, downs, -rules.max_pass_drop, FALSE_SHIP, shape, among),
        )

    def on_the_way(self, rounds: int) -> Reruns:
        return self._on_the_way[min(rounds, _ROUNDS_BY_CASE)]

    def closing(self, rounds: int) -> Reruns:
        rounds, shape = min(rounds, _ROUNDS_BY_CASE), self._shape
        if rounds not in self._closing:
            rng = np.random.default_rng([2, rounds])
            last = self._cases[rounds].copy().rerun(shape.rules.case_regression, shape, rng)
            self._closing[rounds] = self._on_the_way[rounds].then(last)
        return self._closing[rounds]

    def _play_to(self, rounds: int) -> None:
        while (played := self._ups.shape[1]) < rounds:
            ups, downs = self._by_case() if played < _ROUNDS_BY_CASE else self._totals(played)
            self._ups, self._downs = np.hstack([self._ups, ups]), np.hstack([self._downs, downs])

    def _by_case(self) -> tuple[Counts, Counts]:
        cases, rng = self._cases[-1].copy(), self._rng
        b, a = (rng.random(p.shape, np.float32) < p for p in (cases.before, cases.after))
        cases.lead[:] += b.view(np.int8) - a.view(np.int8)
        cases.pairs[:] += 1
        reruns = self._on_the_way[-1]
        if len(self._cases) >= self._shape.repeats.min:
            reruns = reruns.then(cases.rerun(1.0, self._shape, rng))
        self._cases.append(cases)
        self._on_the_way.append(reruns)
        return (a > b).sum(axis=1, keepdims=True), (b > a).sum(axis=1, keepdims=True)

    def _totals(self, rounds: int) -> tuple[Counts, Counts]:
        b, a, size = self._cases[0].before, self._cases[0].after, (self.gates, rounds)
        up, down = (p.mean(axis=1, keepdims=True, dtype=float) for p in (a * (1 - b), b * (1 - a)))
        ups = self._rng.binomial(self._shape.cases, up, size)
        return ups, self._rng.binomial(self._shape.cases - ups, np.minimum(1, down / (1 - up)))


def _shown(
    ups: Counts, downs: Counts, line: float, alpha: float, shape: Shape, among: Flags
) -> Flags:
    """The gates whose mean difference is established to be above the line."""
    alpha, gap = alpha / shape.candidates, shape.rules.max_pass_drop
    pairs, up, down = shape.cases * ups.shape[1], ups.sum(axis=1), downs.sum(axis=1)
    ahead = up - down - line * pairs
    squares = up + down - 2 * line * (up - down) + line**2 * pairs
    near = among & (ahead > 0) & (ahead**2 >= -_NEAR * np.log(alpha) * squares)
    shown, known = np.zeros(len(ups), bool), dict[bytes, bool]()
    for gate in np.flatnonzero(near).tolist():
        if (key := ups[gate].tobytes() + downs[gate].tobytes()) not in known:
            bet = Betting(ups[gate], downs[gate], shape.cases, line=line, gap=gap, alpha=alpha)
            known[key] = bet.exceeds(line)
        shown[gate] = known[key]
    return shown
