"""One variant's model, asked for the next step of a recorded conversation."""

import asyncio
from collections.abc import Callable, Sequence
from time import perf_counter

from msgspec import Raw, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.agents.llm import vetted_query
from shiphold.errors import InputError
from shiphold.exchange import UNMEASURED, Outcome, Reply, Request, Usage, failed
from shiphold.llm import wire
from shiphold.llm.client import Response
from shiphold.llm.pace import Paces, backoff
from shiphold.llm.provider import Provider
from shiphold.online.shadow.pairs import Side
from shiphold.online.shadow.prompts import NULL
from shiphold.records.traffic.trace import Message, Trace
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.agent import Llm, Tool
from shiphold.suite.schema.suite_file import Variant

LASTING = (Outcome.AUTH_ERROR, Outcome.MODEL_DISABLED)
_PASSING = UNMEASURED.difference(LASTING)
REFUSALS = (400, 413, 422)
"""Statuses that are about the step, which no further try changes."""


class Called(Struct, frozen=True):
    side: Side
    outcome: Outcome
    cost_usd: float | None


class Caller:
    def __init__(self, suite: Suite, variant: Variant, paces: Paces) -> None:
        self.name, self._variant, self._suite = variant.name, variant, suite
        if not isinstance(llm := variant.agent and variant.agent.llm, Llm):
            raise self._refusal("only an `llm` agent can take a step and run no tool. Give it one")
        self._llm, self.wire, self._pace = llm, llm.wire, paces.at(llm)
        self.prompt = variant.params.get("prompt", llm.prompt)
        self.conditions = (
            replace(llm, api_key_env=None, headers_env={}),
            variant.model,
            variant.params,
        )
        try:
            self.provider = Provider(llm, llm.wire)
            self.provider.prepare(self._own_query("", vetting=True).model)
        except ValueError as error:
            raise self._refusal(str(error)) from None

    def query(self, trace: Trace, prefix: Sequence[Message]) -> wire.Query:
        """The variant's system prompt and tools, or else the recorded ones."""
        opening = next(message.text for message in prefix if message.role == "user")
        try:
            own = self._own_query(opening if trace.input is None else trace.input, vetting=False)
        except ValueError as error:
            raise self._refusal(str(error)) from None
        system = [message for message in own.messages if message.role == "system"]
        recorded = [wire.Message("system", trace.system)] if trace.system else []
        said = [wire.Message(m.role, m.text, [c.as_tool_call() for c in m.calls]) for m in prefix]
        return replace(own, messages=[*(system or recorded), *said], tools=self.tools_for(trace))

    def tools_for(self, trace: Trace) -> list[Tool]:
        return self._llm.tools or [
            Tool(tool.name, tool.description, **wire.present(parameters=tool.parameters))
            for tool in trace.tools
        ]

    async def call(self, query: wire.Query, may_retry: Callable[[], bool]) -> Called:
        """Only what says nothing of the model is tried again. Waiting is no part of latency."""
        for attempt in range(1, self._suite.settings.max_attempts + 1):
            await self._pace.wait()
            started = perf_counter()
            reply, response = await self._exchange(query)
            side = _side(reply, response, perf_counter() - started)
            if reply.retry_after or reply.outcome is Outcome.RATE_LIMITED:
                self._pace.pause(reply.retry_after or backoff(attempt))
            is_final = reply.outcome not in _PASSING or side.status in REFUSALS
            if is_final or attempt == self._suite.settings.max_attempts or not may_retry():
                break
            await asyncio.sleep(backoff(attempt))
        was_turned_away = not response.ok if response else reply.outcome in UNMEASURED
        cost = reply.usage.cost_usd if reply.usage else 0.0 if was_turned_away else None
        return Called(side, reply.outcome, cost)

    async def _exchange(self, query: wire.Query) -> tuple[Reply, Response | None]:
        seconds = self._suite.settings.timeout
        try:
            return await asyncio.wait_for(self.provider.exchange(query), seconds)
        except TimeoutError:
            return failed(Outcome.TIMEOUT, f"no answer within {seconds:g} s"), None

    def _own_query(self, input: object, *, vetting: bool) -> wire.Query:
        """The recorded messages are as they were sent, so no `prompt` is put around them."""
        model, params = self._variant.model, self._variant.params | {"prompt": "-"}
        request = Request("shadow", 0, 0, self.name, model, params, input, (), None, "shadow")
        return vetted_query(self._llm, request, vetting=vetting)

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"the variant `{self.name}` cannot be replayed: {cause}", self._suite.path
        )


def _side(reply: Reply, response: Response | None, seconds: float) -> Side:
    """An empty reply or a malformed call is the model's own, and is left for grading to see."""
    usage, is_read = reply.usage or Usage(), reply.tool_calls is not None
    fresh = usage.tokens_input
    return Side(
        status=response.status if response else None,
        latency_ms=round(seconds * 1000, 1),
        input_tokens=None if fresh is None else fresh + (usage.tokens_cached or 0),
        output_tokens=usage.tokens_output,
        response=Raw(values.encode(values.decode(response.text))) if response and is_read else NULL,
        error=None if is_read else reply.error,
    )
