"""Reads what a judge replies with: the one strict object, or System One's typed answers."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from shiphold import values
from shiphold.suite.judges import Judge, Question
from shiphold.wording import some

Chance = Annotated[float, Meta(ge=0, le=1)]
T = TypeVar("T")

_SUM_TOLERANCE = 0.05


class Ruling(Struct, frozen=True):
    """A reply that was understood."""

    credits: Mapping[str, float]
    """For each question, from 0 to 1."""
    rationale: str


class Answers(Struct, frozen=True, forbid_unknown_fields=True):
    answers: dict[str, str | bool | int | float]
    rationale: str

    def ruling(self, judge: Judge, *, takes_chances: bool = False) -> Ruling:
        _require_every_answer(judge, self.answers)
        if not self.rationale.strip():
            raise ValueError("the `rationale` is empty")
        credits = {q.name: _credit(q, self.answers[q.name], takes_chances) for q in judge.questions}
        return Ruling(credits, self.rationale.strip())


class _TypedAnswer(Struct):
    noul: Chance | None = None
    """The chance of yes."""
    choice: str | None = None
    score: float | None = None
    probabilities: dict[str, Chance] | None = None


class TypedAnswers(Struct):
    """System One gives no reasons, so the credits stand in for them."""

    answers: dict[str, _TypedAnswer]

    def ruling(self, judge: Judge) -> Ruling:
        _require_every_answer(judge, self.answers)
        credits = {q.name: _typed_credit(q, self.answers[q.name]) for q in judge.questions}
        return Ruling(credits, ", ".join(f"{name} {x:.2f}" for name, x in credits.items()))


def parse(text: str, kind: type[T]) -> T:
    """Raises ValueError for prose, JSON that is cut off or wrapped, and a key given twice."""
    try:
        return msgspec.convert(values.copy(json.loads(text, object_pairs_hook=_distinct)), kind)
    except values.NOT_JSON as error:
        raise ValueError(f"it is not the JSON object that was asked for ({error})") from None


def _require_every_answer(judge: Judge, answers: Mapping[str, object]) -> None:
    asked = [question.name for question in judge.questions]
    if answers.keys() != set(asked):
        raise ValueError(f"it must answer exactly {some(asked, 50)}")


def expected_credit(question: Question, chances: Mapping[str, float]) -> float:
    """The mean credit under these chances of the options, which need not sum to 1."""
    if not chances.keys() <= question.options.keys() or not (total := sum(chances.values())):
        raise ValueError(f"the chances for `{question.name}` are not of {_options(question)}")
    return sum(question.options[name].credit * p for name, p in chances.items()) / total


def _credit(question: Question, answer: str | float, takes_chances: bool) -> float:
    if question.kind == "yes_no" and isinstance(answer, bool):
        answer = "yes" if answer else "no"
    if str(answer) in question.options:
        return question.options[str(answer)].credit
    is_chance = not isinstance(answer, str) and question.kind == "yes_no" and 0 <= answer <= 1
    if takes_chances and is_chance:
        return expected_credit(question, {"yes": float(answer), "no": 1 - float(answer)})
    raise ValueError(f"the answer to `{question.name}` must be one of {_options(question)}")


def _typed_credit(question: Question, answer: _TypedAnswer) -> float:
    top = len(question.options) - 1
    match question.kind, answer:
        case "yes_no", _TypedAnswer(noul=float(yes)):
            return expected_credit(question, {"yes": yes, "no": 1 - yes})
        case "levels", _TypedAnswer(score=float(level)) if 0 <= level <= top:
            return level / top
        case "choice" | "levels", _TypedAnswer(probabilities=dict(chances)):
            if abs(sum(chances.values()) - 1) > _SUM_TOLERANCE:
                raise ValueError(f"the probabilities for `{question.name}` do not sum to 1")
            return expected_credit(question, chances)
        case "choice", _TypedAnswer(choice=str(chosen)):
            return expected_credit(question, {chosen: 1.0})
    raise ValueError(f"the answer to `{question.name}` is not of the type that was asked for")


def _options(question: Question) -> str:
    return some(list(question.options), 50)


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return found
