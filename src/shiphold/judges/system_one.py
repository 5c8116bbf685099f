"""A System One model, which answers typed questions with probabilities and gives no reasons."""

from typing import Any

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.exchange import Amount, Outcome, Reply, Tokens, Usage, failed, outcome_of_status
from shiphold.judges.answers import Chance, expected_credit, parse, require_every_answer
from shiphold.judges.respondent import Respondent, Ruling, Shown
from shiphold.judges.typed_questions import typed_request
from shiphold.llm.client import Client, Response
from shiphold.llm.route import route_to
from shiphold.llm.wire import Dialect
from shiphold.suite.judges import Question

_SUM_TOLERANCE = 0.05


class _Usage(Struct):
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cost: Amount | None = None


class _Envelope(Struct):
    model: str | None = None
    usage: _Usage | None = None


class _Answer(Struct):
    noul: Chance | None = None
    choice: str | None = None
    score: float | None = None
    probabilities: dict[str, Chance] | None = None


class _Body(Struct):
    answers: dict[str, _Answer]


class SystemOne(Respondent):
    is_probabilistic = True
    _client: Client | None = None

    def write(self, shown: Shown) -> dict[str, Any]:
        return typed_request(self.judge, self.backend, shown)

    def open(self) -> None:
        if self._client is None and (endpoint := self.backend.endpoint):
            self._client = Client(route_to(endpoint, Dialect(_rest_of_path(endpoint.url))))

    async def ask(self, request: dict[str, Any]) -> Reply:
        assert self._client is not None, "it is opened first"
        return await self._client.post(request, _reply)

    def read(self, output: str) -> Ruling:
        answers = parse(output, _Body).answers
        require_every_answer(self.judge, answers)
        credits = {q.name: _credit(q, answers[q.name]) for q in self.judge.questions}
        return Ruling(credits, ", ".join(f"{name} {x:.2f}" for name, x in credits.items()))

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()


def _rest_of_path(url: str) -> str:
    """Its makers give the address with and without `/v1`, and in full."""
    path = url.partition("?")[0].rstrip("/")
    if path.endswith("/systemone"):
        return ""
    return "/systemone" if path.endswith("/v1") else "/v1/systemone"


def _reply(response: Response) -> Reply:
    if not response.ok:
        return response.refusal(outcome_of_status(response.status))
    try:
        envelope = msgspec.json.decode(response.body, type=_Envelope)
    except values.NOT_JSON as error:
        return failed(Outcome.UNPARSEABLE, f"not a System One answer ({error}): {response.text}")
    used = envelope.usage or _Usage()
    usage = Usage(used.input_tokens, None, used.output_tokens, used.cost)
    return Reply(response.text, usage=usage, model_ids=[envelope.model] if envelope.model else None)


def _credit(question: Question, answer: _Answer) -> float:
    top = len(question.options) - 1
    match question.kind, answer:
        case "yes_no", _Answer(noul=float(yes)):
            return expected_credit(question, {"yes": yes, "no": 1 - yes})
        case "levels", _Answer(score=float(level)) if 0 <= level <= top:
            return level / top
        case "choice" | "levels", _Answer(probabilities=dict(chances)):
            if abs(sum(chances.values()) - 1) > _SUM_TOLERANCE:
                raise ValueError(f"the probabilities for `{question.name}` do not sum to 1")
            return expected_credit(question, chances)
        case "choice", _Answer(choice=str(chosen)):
            return expected_credit(question, {chosen: 1.0})
    raise ValueError(f"the answer to `{question.name}` is not of the type that was asked for")
