"""Simulated trials of a baseline and one candidate, in many gates at once.

None of them depends on the margin or on a cap, so one set serves to try them all.
"""

from typing import Protocol

import numpy as np

from shiphold.planning.first_rounds import FirstRounds
from shiphold.planning.looks import Look, look_at_population, look_at_rounds, look_once
from shiphold.planning.reruns import Cases, Reruns
from shiphold.planning.shape import MOST_ROUNDS, Shape
from shiphold.stats.types import Counts, Flags, Floats

_ROUNDS_BY_CASE = 20
"""Later rounds are drawn as totals, since chance alone makes hardly any suspects by then."""
_LOOK_AGAIN = 1.15
"""A long gate is looked at only when it has grown by this factor, which errs towards longer."""


class Trials(Protocol):
    gates: int

    def rounds(self, shape: Shape) -> list[int]:
        """The rounds after which a gate looks."""

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look: ...

    def on_the_way(self, rounds: int) -> Reruns:
        """The reruns of a gate that goes on after this round."""

    def closing(self, rounds: int) -> Reruns:
        """All the reruns of a gate whose last round this is."""

    def first_rounds(self, shape: Shape) -> FirstRounds | None:
        """None where no part of a round can settle a gate."""


def simulate(shape: Shape, chances: Floats, drop: float = 0.0) -> Trials:
    """The candidate loses `drop` on average, each case in proportion to its chance."""
    rate = np.maximum(chances.mean(axis=1, keepdims=True), 1e-9)
    after = chances * np.maximum(0, 1 - drop / rate)
    if shape.repeats.exact:
        return _Exact(shape, chances, after)
    return (_Sequential if shape.rules.claim == "suite" else _Population)(shape, chances, after)


class _Exact:
    def __init__(self, shape: Shape, before: Floats, after: Floats) -> None:
        rng, rounds = np.random.default_rng(1), shape.repeats.max
        self.gates = len(before)
        self._wins = b, a = rng.binomial(rounds, before), rng.binomial(rounds, after)
        cases = Cases(before, after, b - a, np.full(b.shape, rounds))
        self._reruns = cases.rerun(shape.rules.case_regression, shape, rng)

    def rounds(self, shape: Shape) -> list[int]:
        return [shape.repeats.max]

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look:
        before, after = self._wins
        if shape.rules.claim == "population":
            return look_at_population((after - before) / rounds, shape, among)
        return look_once(before, after, shape)

    def on_the_way(self, rounds: int) -> Reruns:
        return Reruns.none(self.gates)

    def closing(self, rounds: int) -> Reruns:
        return self._reruns

    def first_rounds(self, shape: Shape) -> None:
        return None


class _Sequential:
    def __init__(self, shape: Shape, before: Floats, after: Floats) -> None:
        self.gates = len(before)
        self._shape = shape
        self._rng = np.random.default_rng(1)
        self._cases = [Cases(before, after, *np.zeros((2, *before.shape), np.int8))]
        self._on_the_way = [Reruns.none(self.gates)]
        self._closing: dict[int, Reruns] = {}
        self._leads: list[Counts] = []
        self._ups = self._downs = np.zeros((self.gates, 0), int)

    def rounds(self, shape: Shape) -> list[int]:
        looks = [shape.repeats.min]
        while looks[-1] < (most := min(shape.repeats.max, MOST_ROUNDS)):
            step = int(looks[-1] * _LOOK_AGAIN) - looks[-1]
            # A gate plays every round that fits, so the looks close in on its cap.
            while step > 1 and not shape.affords(shape.fewest_calls(looks[-1] + 2 * step)):
                step //= 2
            if not shape.affords(shape.fewest_calls(looks[-1] + 1)):
                break
            looks.append(min(most, looks[-1] + max(1, step)))
        return looks

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look:
        self._play_to(rounds)
        return look_at_rounds(self._ups[:, :rounds], self._downs[:, :rounds], shape, among)

    def on_the_way(self, rounds: int) -> Reruns:
        return self._on_the_way[min(rounds, _ROUNDS_BY_CASE)]

    def closing(self, rounds: int) -> Reruns:
        rounds, shape = min(rounds, _ROUNDS_BY_CASE), self._shape
        if rounds not in self._closing:
            rng = np.random.default_rng([2, rounds])
            last = self._cases[rounds].copy().rerun(shape.rules.case_regression, shape, rng)
            self._closing[rounds] = self._on_the_way[rounds].then(last)
        return self._closing[rounds]

    def first_rounds(self, shape: Shape) -> FirstRounds | None:
        if shape.repeats.min > _ROUNDS_BY_CASE:
            return None
        self._play_to(shape.repeats.min)
        return FirstRounds(self._cases[0].before, self._cases[0].after, np.stack(self._leads))

    def _play_to(self, rounds: int) -> None:
        while (played := self._ups.shape[1]) < rounds:
            ups, downs = self._by_case() if played < _ROUNDS_BY_CASE else self._totals(played)
            self._ups, self._downs = np.hstack([self._ups, ups]), np.hstack([self._downs, downs])

    def _by_case(self) -> tuple[Counts, Counts]:
        cases, rng = self._cases[-1].copy(), self._rng
        b, a = (rng.random(p.shape, np.float32) < p for p in (cases.before, cases.after))
        cases.lead[:] += b.view(np.int8) - a.view(np.int8)
        cases.pairs[:] += 1
        if len(self._leads) < self._shape.repeats.min:
            self._leads.append(a.view(np.int8) - b.view(np.int8))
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


class _Population(_Sequential):
    """This claim needs each case's own total, which is drawn from one look to the next."""

    def __init__(self, shape: Shape, before: Floats, after: Floats) -> None:
        super().__init__(shape, before, after)
        self._gains = {0: np.zeros(before.shape, np.int16)}

    def look(self, rounds: int, shape: Shape, among: Flags) -> Look:
        self._play_to(min(rounds, _ROUNDS_BY_CASE))
        if rounds not in self._gains:
            last, cases = max(each for each in self._gains if each < rounds), self._cases[0]
            b, a = (self._rng.binomial(rounds - last, p) for p in (cases.before, cases.after))
            self._gains[rounds] = self._gains[last] + (a - b).astype(np.int16)
        return look_at_population(self._gains[rounds] / rounds, shape, among)
