"""A judge's backend at a `url`: a model that writes its answers, or a System One model."""

from typing import Any

from msgspec.structs import replace

from shiphold.exchange import Reply
from shiphold.judges.answers import Answers, Ruling, TypedAnswers, expected_credit, parse
from shiphold.judges.chances import chances_of
from shiphold.judges.parts import Shown
from shiphold.judges.prompt import reply_schema, system_and_user
from shiphold.judges.respondent import Respondent
from shiphold.llm.provider import Provider
from shiphold.llm.wire import Message, Query, Weighed

_TOP_LOGPROBS = 20
"""The most tokens that OpenAI lists for one place."""


class _Model(Respondent):
    _provider: Provider | None = None

    def open(self) -> None:
        assert self.backend.endpoint is not None, "it has a url"
        self._provider = Provider(self.backend.endpoint, self.backend.wire)
        self._provider.prepare(str(self.backend.model))

    async def ask(self, request: Query) -> Reply:
        assert self._provider is not None, "it is opened first"
        return await self._provider.ask_leniently(request)

    async def close(self) -> None:
        if self._provider is not None:
            await self._provider.close()


class Generative(_Model):
    def write(self, shown: Shown) -> Query:
        backend = self.backend
        system, user = system_and_user(self.judge, shown, answers_first=backend.logprobs)
        return Query(
            model=str(backend.model),
            messages=[Message("system", system), Message("user", user)],
            temperature=backend.temperature,
            max_tokens=backend.max_tokens,
            schema=reply_schema(self.judge, answers_first=backend.logprobs),
            top_logprobs=_TOP_LOGPROBS if backend.logprobs else None,
            params=backend.params,
        )

    def read(self, output: Any) -> Ruling:
        if not isinstance(output, Weighed):
            return parse(output or "", Answers).ruling(self.judge)
        ruling = self.read(output.text)
        questions = self.judge.questions
        credits = {q.name: expected_credit(q, chances_of(q, output.tokens)) for q in questions}
        return replace(ruling, credits=credits)


class SystemOne(_Model):
    def write(self, shown: Shown) -> Query:
        return Query(model=str(self.backend.model), messages=(), params=super().write(shown))

    def read(self, output: str) -> Ruling:
        return parse(output, TypedAnswers).ruling(self.judge)
