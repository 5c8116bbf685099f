"""Which of two answers to one input a judge prefers, asked in both orders."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.judges.family import are_kin
from shiphold.judges.judgement import Judgement
from shiphold.judges.panel import Panel
from shiphold.judges.parts import Parts, part_of
from shiphold.suite.judges import Judge, Option, Question

Place = Literal["first", "second", "tie"]
Winner = Literal["baseline", "candidate", "tie"]

_OF_A_SIDE = ("output", "tool_calls", "state_change", "diff")
_SIDES = ("a", "b")
_GUIDANCE = (
    "Two agents, a and b, were given the same input. Blocks whose names hold `.a` are the work of "
    "a, and those with `.b` of b. Apply each question to both, and say which does better. "
    "Neither order nor length is a merit."
)
_OPTIONS = {
    "a": Option("a does better", 1.0),
    "b": Option("b does better", 0.0),
    "tie": Option("neither does better", 0.5),
}
_WINNERS: dict[tuple[Place, ...], Winner] = {
    ("first", "second"): "baseline",
    ("second", "first"): "candidate",
}


class Preference(Struct, frozen=True):
    orders: tuple[Judgement, ...]
    """With the baseline first, and then with the candidate first. None for identical answers."""

    @property
    def error(self) -> str | None:
        return next((each.error for each in self.orders if each.error), None)

    @property
    def places(self) -> tuple[Place, ...]:
        """The place that the judge chose in each order. Empty on an error."""
        scores = (each.score for each in self.orders if not self.error)
        return tuple(_place(score) for score in scores if score is not None)

    @property
    def winner(self) -> Winner | None:
        """A side wins only in both orders. None on an error."""
        return None if self.error else _WINNERS.get(self.places, "tie")


class PairJudge:
    """Any judge, made to compare. Raises InputError if it is kin to one of the agents' models."""

    def __init__(self, panel: Panel, judge: Judge, agent_models: Iterable[str]) -> None:
        self._judge = judge
        self._agent_models = sorted(set(agent_models))
        try:
            self.bound = panel.bind(_comparing(judge))
        except ValueError as error:
            raise InputError(str(error), judge.file) from None
        self._refuse_kin(self.bound.backend.family, self.bound.backend.model)

    async def compare(self, baseline: Parts, candidate: Parts) -> Preference:
        if len({values.encode(side.seen_by(self._judge)) for side in (baseline, candidate)}) == 1:
            return Preference(())
        orders = await asyncio.gather(
            self.bound.judge(_side_by_side(baseline, candidate)),
            self.bound.judge(_side_by_side(candidate, baseline)),
        )
        self._refuse_kin(*(each.model for each in orders))  # a gateway's alias may hide a family
        return Preference(tuple(orders))

    def _refuse_kin(self, *names: str | None) -> None:
        if self.bound.backend.wire == "systemone":  # it writes no text whose style it could favour
            return
        for name in filter(None, names):
            if kin := [model for model in self._agent_models if are_kin(name, model)]:
                raise InputError(
                    f"the judge's model {name} and the agent's {kin[0]} are of one family, and a "
                    "model prefers its own family's writing. Give the judge another `backend`"
                )


def _comparing(judge: Judge) -> Judge:
    return replace(
        judge,
        sees=tuple(each for path in judge.sees for each in _for_both(path)),
        guidance=f"{_GUIDANCE}\n\n{judge.guidance}".strip(),
        questions=tuple(map(_which_is_better, judge.questions)),
    )


def _for_both(path: str) -> Iterator[str]:
    if (part := part_of(path)) in _OF_A_SIDE:
        yield from (f"{part}.{side}{path.removeprefix(part)}" for side in _SIDES)
    else:
        yield path


def _which_is_better(question: Question) -> Question:
    scale = "; ".join(
        f"{option.meaning or name} (worth {option.credit:.2g})"
        for name, option in question.options.items()
    )
    text = f"Which agent does better by this question? {question.text.strip()} Its answers: {scale}"
    return replace(question, kind="choice", text=text, options=_OPTIONS)


def _side_by_side(a: Parts, b: Parts) -> Parts:
    return replace(a, **{n: {"a": getattr(a, n), "b": getattr(b, n)} for n in _OF_A_SIDE})


def _place(score: float) -> Place:
    """A score is 1 for the first and 0 for the second. The middle fifth is no preference."""
    return "first" if score > 0.6 else "second" if score < 0.4 else "tie"
