"""A model on one of the three wires, which writes its answers or gives their chances."""

from typing import Any

from msgspec.structs import replace

from shiphold.exchange import Reply
from shiphold.judges.answers import Answers, expected_credit, parse
from shiphold.judges.chances import chances_of
from shiphold.judges.prompt import reply_schema, system_and_user
from shiphold.judges.respondent import Respondent, Ruling, Shown
from shiphold.llm.lenient import LenientProvider
from shiphold.llm.logprobs import Weighed
from shiphold.llm.wire import Message, Query
from shiphold.suite.judges import Judge
from shiphold.suite.schema.judge import Backend

_RIVALS = 20
"""The most tokens that OpenAI lists for one place."""


class Generative(Respondent):
    def __init__(self, judge: Judge, backend: Backend) -> None:
        super().__init__(judge, backend)
        self.is_probabilistic = backend.logprobs
        self._provider: LenientProvider | None = None

    def write(self, shown: Shown) -> Query:
        backend = self.backend
        system, user = system_and_user(self.judge, shown, answers_first=backend.logprobs)
        return Query(
            model=str(backend.model),
            messages=[Message("system", system), Message("user", user)],
            temperature=backend.temperature,
            max_tokens=backend.max_tokens,
            schema=reply_schema(self.judge, answers_first=backend.logprobs),
            top_logprobs=_RIVALS if backend.logprobs else None,
            params=backend.params,
        )

    def open(self) -> None:
        if self._provider is None and (endpoint := self.backend.endpoint):
            self._provider = LenientProvider(endpoint, self.backend.wire)

    async def ask(self, request: Query) -> Reply:
        assert self._provider is not None, "it is opened first"
        return await self._provider.ask(request)

    def read(self, output: Any) -> Ruling:
        if not isinstance(output, Weighed):
            return parse(output or "", Answers).ruling(self.judge)
        ruling = self.read(output.text)
        questions = self.judge.questions
        credits = {q.name: expected_credit(q, chances_of(q, output.tokens)) for q in questions}
        return replace(ruling, credits=credits)

    async def close(self) -> None:
        if self._provider is not None:
            await self._provider.close()
