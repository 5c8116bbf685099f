"""A judge's questions as data, for backends that take no prompt. The form is System One's."""

from typing import Any

from shiphold.judges.prompt import with_names
from shiphold.judges.respondent import Shown
from shiphold.suite.judges import Judge, Question
from shiphold.suite.schema.judge import Backend


def typed_request(judge: Judge, backend: Backend, shown: Shown) -> dict[str, Any]:
    """The graded text is in `state`, apart from the instructions, so it needs no fence."""
    questions = {question.name: _typed(question, judge.guidance) for question in judge.questions}
    return {"model": backend.model, "state": dict(shown), "questions": questions, **backend.params}


def _typed(question: Question, guidance: str) -> dict[str, Any]:
    instructions = with_names(f"{question.text.strip()}\n\n{guidance}")
    meanings = {name: with_names(o.meaning) or name for name, o in question.options.items()}
    if question.kind == "yes_no":
        return {"type": "noul", "instructions": instructions}
    if question.kind == "choice":
        return {"type": "choice", "instructions": instructions, "criteria": meanings}
    return {"type": "score", "instructions": instructions, "criteria": list(meanings.values())}
