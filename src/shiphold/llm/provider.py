"""Asks a model over any wire, and says how the call ended."""

import re
from functools import partial

from msgspec.structs import replace

from shiphold import values
from shiphold.exchange import Outcome, Reply, ToolCall, Usage, failed
from shiphold.llm import anthropic_messages, openai_chat, openai_responses, system_one
from shiphold.llm.client import Client, Response
from shiphold.llm.prices import Prices
from shiphold.llm.refusals import outcome_of_refusal
from shiphold.llm.route import route_to
from shiphold.llm.wire import Answer, Json, Query, Weighed, overlaid
from shiphold.suite.schema.endpoint import Endpoint

WIRES = {
    "openai-chat": openai_chat.WIRE,
    "openai-responses": openai_responses.WIRE,
    "anthropic-messages": anthropic_messages.WIRE,
}
"""Those on which a model writes text."""

_OPTIONAL = {
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "schema": re.compile(r"response_format|json.schema|output_config|text\.format", re.IGNORECASE),
}
"""Settings that some models do not take, and the words by which they refuse them."""


class Provider:
    """The models at one endpoint. Raises ValueError when none could be reached."""

    def __init__(self, endpoint: Endpoint, wire: str) -> None:
        self._wire_name = wire
        self._wire = WIRES.get(wire) or system_one.wire_at(endpoint.url)
        route = route_to(endpoint, self._wire.dialect)
        self._client = Client(route)
        self._prices = Prices(route)
        self._left_out: dict[str, None] = {}

    def prepare(self, model: str) -> None:
        """Load the model's price now, so that no call's latency includes the wait."""
        self._prices.tariff(model)

    async def ask(self, query: Query) -> Reply:
        """The answer, whose output is None if it only calls tools, or else why there is none.

        With `top_logprobs`, the output is a `Weighed`.
        """
        return await self._client.post(self.body_of(query), partial(self._read, query))

    async def ask_leniently(self, query: Query) -> Reply:
        """For shiphold's own prompts: a setting is left out once the model has refused it."""
        sent = replace(query, **self._left_out)
        reply = await self.ask(sent)
        if refused := _refused_settings(sent, reply.error or ""):
            self._left_out |= dict.fromkeys(refused)
            return await self.ask_leniently(query)
        return reply

    async def exchange(self, query: Query) -> tuple[Reply, Response | None]:
        """As `ask`, with the provider's own response if one came."""
        responses: list[Response] = []

        def read(response: Response) -> Reply:
            responses.append(response)
            return self._read(query, response)

        return await self._client.post(self.body_of(query), read), next(iter(responses), None)

    def body_of(self, query: Query) -> Json:
        return overlaid(self._wire.write(query), query.params)

    async def close(self) -> None:
        await self._client.close()

    def _read(self, query: Query, response: Response) -> Reply:
        if not response.ok:
            return response.refusal(outcome_of_refusal(response.status, response.text))
        try:
            reply = _reply(answer := self._wire.read(response.body))
        except values.NOT_JSON as error:  # the server writes this part, and not the model
            cause = f"not an answer on the {self._wire_name} wire ({error}): {response.text}"
            return failed(Outcome.PROVIDER_ERROR, cause)
        model_ids = [answer.model] if answer.model else None
        reply = replace(reply, usage=self._usage(answer), model_ids=model_ids)
        if query.top_logprobs and reply.output is not None:
            return replace(reply, output=Weighed(reply.output, answer.logprobs))
        return reply

    def _usage(self, answer: Answer) -> Usage | None:
        tokens, cost = answer.tokens, answer.cost_usd
        if tokens is None or (tokens.input is None and tokens.output is None):
            return None if cost is None else Usage(cost_usd=cost)
        if cost is None and answer.model and (tariff := self._prices.tariff(answer.model)):
            cost = tariff(tokens, answer.price_class)
        return Usage(tokens.input, tokens.cached, tokens.output, cost)


def _refused_settings(query: Query, error: str) -> list[str]:
    is_refused = error.startswith(("HTTP 400", "HTTP 422"))
    sent = [key for key in _OPTIONAL if is_refused and getattr(query, key) is not None]
    return [key for key in sent if _OPTIONAL[key].search(error)]


def _reply(answer: Answer) -> Reply:
    if answer.error:
        error = values.as_text(answer.error)
        return failed(outcome_of_refusal(None, error), error)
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
        args = values.decode_sent(call.args) if isinstance(call.args, str) else call.args
    except values.NOT_JSON:
        args = None
    if not isinstance(args, dict):
        given = values.as_text(call.args)
        raise ValueError(f"the arguments of `{call.name}` are not a JSON object: {given}")
    return ToolCall(call.name, args)
