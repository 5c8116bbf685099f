"""Asks a model over any wire, and says how the call ended."""

import re
from functools import partial

from msgspec.structs import replace

from shiphold import values
from shiphold.exchange import Outcome, Reply, ToolCall, Usage, failed, outcome_of_status
from shiphold.llm import anthropic_messages, openai_chat, openai_responses
from shiphold.llm.client import Client, Response
from shiphold.llm.logprobs import Weighed
from shiphold.llm.prices import Prices
from shiphold.llm.route import route_to
from shiphold.llm.wire import Answer, Json, Query
from shiphold.suite.schema.agent import Endpoint

WIRES = {
    "openai-chat": openai_chat.WIRE,
    "openai-responses": openai_responses.WIRE,
    "anthropic-messages": anthropic_messages.WIRE,
}

TOO_LONG = re.compile(
    rb"context[_ ]length[_ ]exceeded|maximum (context|prompt) length|prompt is too long"
    rb"|exceeds?[_ ](the )?(available )?context[_ ](size|window|limit)"
    rb"|out of room in the model's context",
    re.IGNORECASE,
)
"""How providers say that a prompt does not fit. They share no error code for it."""


class Provider:
    """The models at one endpoint. Raises ValueError when none could be reached."""

    def __init__(self, endpoint: Endpoint, wire: str) -> None:
        self._wire_name = wire
        self._wire = WIRES[wire]
        route = route_to(endpoint, self._wire.dialect)
        self._client = Client(route)
        self._prices = Prices(route)

    def prepare(self, model: str) -> None:
        """Load the model's price now, so that no call's latency includes the wait."""
        self._prices.tariff(model)

    async def ask(self, query: Query) -> Reply:
        """The answer, whose output is None if it only calls tools, or else why there is none.

        With `top_logprobs`, the output is a `Weighed`.
        """
        return await self._client.post(self.body_of(query), partial(self._read, query))

    async def exchange(self, query: Query) -> tuple[Reply, Response | None]:
        """As `ask`, with the provider's own response if one came."""
        responses: list[Response] = []

        def read(response: Response) -> Reply:
            responses.append(response)
            return self._read(query, response)

        return await self._client.post(self.body_of(query), read), next(iter(responses), None)

    def body_of(self, query: Query) -> Json:
        return {**self._wire.write(query), **query.params}

    async def close(self) -> None:
        await self._client.close()

    def _read(self, query: Query, response: Response) -> Reply:
        if not response.ok:
            too_long = response.status == 400 and TOO_LONG.search(response.body)
            outcome = Outcome.BUDGET_EXCEEDED if too_long else outcome_of_status(response.status)
            return response.refusal(outcome)
        try:
            answer = self._wire.read(response.body)
        except values.NOT_JSON as error:
            cause = f"not an answer on the {self._wire_name} wire ({error}): {response.text}"
            return failed(Outcome.UNPARSEABLE, cause)
        model_ids = [answer.model] if answer.model else None
        reply = replace(_reply(answer), usage=self._usage(answer), model_ids=model_ids)
        if query.top_logprobs and reply.output is not None:
            return replace(reply, output=Weighed(reply.output, list(answer.logprobs)))
        return reply

    def _usage(self, answer: Answer) -> Usage | None:
        tokens = answer.tokens
        if tokens is None or (tokens.input is None and tokens.output is None):
            return None
        tariff = self._prices.tariff(answer.model) if answer.model else None
        cost = tariff(tokens, answer.price_class) if tariff else None
        return Usage(tokens.input, tokens.cached, tokens.output, cost)


def _reply(answer: Answer) -> Reply:
    if answer.error:
        return failed(Outcome.PROVIDER_ERROR, values.as_text(answer.error))
    try:
        calls = [_with_arguments(call) for call in answer.tool_calls]
    except ValueError as error:
        return _unfinished(answer, Outcome.UNPARSEABLE, str(error))
    text = answer.text if answer.text.strip() else None
    if text is None and not calls:
        cause = f"the answer is empty (stop reason: {answer.stop_reason or 'none given'})"
        return _unfinished(answer, Outcome.NO_OUTPUT, cause)
    return Reply(text, tool_calls=calls)


def _unfinished(answer: Answer, outcome: Outcome, cause: str) -> Reply:
    if answer.cut_off:
        outcome = Outcome.BUDGET_EXCEEDED
        cause = f"the tokens ran out, so {cause}. Raise `max_tokens`"
    return Reply(outcome=outcome, error=cause, tool_calls=[])


def _with_arguments(call: ToolCall) -> ToolCall:
    """The call with its arguments as a mapping. Raises ValueError if they are not one."""
    if call.args is None or call.args == "":
        return ToolCall(call.name)
    try:
        args = values.decode(call.args) if isinstance(call.args, str) else call.args
    except values.NOT_JSON:
        args = None
    if not isinstance(args, dict):
        given = values.as_text(call.args)
        raise ValueError(f"the arguments of `{call.name}` are not a JSON object: {given}")
    return ToolCall(call.name, args)
