"""The chance of each option, read from the tokens in which a model wrote its answer."""

import math
import re
from collections.abc import Iterator, Sequence

from shiphold.llm.wire import Token
from shiphold.suite.judges import Question


def chances_of(question: Question, tokens: Sequence[Token]) -> dict[str, float]:
    """Each token that the model might have written in the answer's place leads to some option."""
    text = "".join(token.token for token in tokens)
    # Some servers list the tokens of the model's reasoning first, with its drafts of the answer.
    *_, found = None, *re.finditer(rf'"{re.escape(question.name)}"\s*:\s*"([^"]*)"', text)
    if found is None or found[1] not in question.options:
        raise ValueError(f"it has no log-probabilities for the answer to `{question.name}`")
    chances, reach = dict.fromkeys(question.options, 0.0), 1.0
    places = list(_spanning(tokens, found.start(1), found.end()))
    for start, token in places:
        for rival in _rivals(token):
            leads_to = _options_after(text[:start] + rival.token, text[: found.start(1)], question)
            for option in leads_to:
                chances[option] += reach * _chance(rival) / len(leads_to)
        reach *= _chance(token)
    chances[found[1]] += reach
    return {option: chance or _unlisted(places[0][1]) for option, chance in chances.items()}


def _unlisted(token: Token) -> float:
    """The most that a token off the list could have. Zero would make a forced guess look sure."""
    listed = [*map(_chance, _rivals(token)), _chance(token)]
    return max(0.0, min(*listed, 1 - sum(listed)))


def _spanning(tokens: Sequence[Token], start: int, end: int) -> Iterator[tuple[int, Token]]:
    at = 0
    for token in tokens:
        if at < end and at + len(token.token) > start:
            yield at, token
        at += len(token.token)


def _rivals(token: Token) -> list[Token]:
    if not token.top_logprobs:
        raise ValueError("it has log-probabilities only for the tokens that were chosen")
    return [rival for rival in token.top_logprobs if rival.token != token.token]


def _options_after(written: str, lead_in: str, question: Question) -> list[str]:
    begun = written[len(lead_in) :].lower() if written.startswith(lead_in) else ""
    closed = {name: f'{name.lower()}"' for name in question.options}
    return [name for name, end in closed.items() if begun and end.startswith(begun[: len(end)])]


def _chance(token: Token) -> float:
    return 0.0 if token.logprob is None else math.exp(min(token.logprob, 0.0))
