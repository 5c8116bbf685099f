"""OpenAI's Responses wire."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.exchange import ToolCall
from shiphold.llm.openai_usage import ResponsesUsage
from shiphold.llm.wire import (
    Answer,
    Dialect,
    Json,
    Message,
    Query,
    Token,
    Wire,
    calls_with_ids,
    present,
    result_text,
    strict_format,
)
from shiphold.suite.schema.agent import Tool


def _write(query: Query) -> Json:
    return present(
        model=query.model,
        input=list(_items(query.messages)),
        tools=[_tool(tool) for tool in query.tools] or None,
        temperature=query.temperature,
        max_output_tokens=query.max_tokens,
        text=query.schema and {"format": {"type": "json_schema", **strict_format(query.schema)}},
        include=["message.output_text.logprobs"] if query.top_logprobs else None,
        top_logprobs=query.top_logprobs,
        store=False,  # or OpenAI would keep every case and answer for a month
    )


def _items(messages: Sequence[Message]) -> Iterator[Json]:
    for position, message in enumerate(messages):
        calls = calls_with_ids(message, position)
        if message.content or not calls:
            yield {"type": "message", "role": message.role, "content": message.content}
        for call_id, call in calls:
            function = {"name": call.name, "arguments": values.show(call.args)}
            yield {"type": "function_call", "call_id": call_id, **function}
        for call_id, call in calls:
            yield {"type": "function_call_output", "call_id": call_id, "output": result_text(call)}


def _tool(tool: Tool) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
        "strict": False,  # Strict mode makes every argument required, unlike the other wires.
    }


class _Part(Struct):
    text: str = ""
    refusal: str = ""
    logprobs: list[Token] | None = None


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    phase: str | None = None
    name: str | None = None
    arguments: Any = None
    input: Any = None
    """The free text that a custom tool is called with."""


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[_Item] | None = None
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    error: Any = None
    model: str | None = None
    service_tier: str | None = None
    usage: ResponsesUsage | None = None

    def __post_init__(self) -> None:
        if self.output is None and not self.error:
            raise ValueError("it has no `output`")

    def items(self, *kinds: str) -> list[_Item]:
        return [item for item in self.output or () if item.type in kinds]


_decode = msgspec.json.Decoder(_Response).decode


def _read(body: bytes) -> Answer:
    response = _decode(body)
    messages = response.items("message")
    final = [message for message in messages if message.phase != "commentary"]
    parts = [part for message in final or messages for part in message.content or ()]
    reason = response.incomplete_details.reason if response.incomplete_details else None
    ended = response.status in (None, "completed", "incomplete")
    calls = response.items("function_call", "custom_tool_call")
    return Answer(
        text="".join(part.text or part.refusal for part in parts),
        tool_calls=[ToolCall(call.name or "", call.input or call.arguments) for call in calls],
        stop_reason=reason or response.status,
        cut_off=reason == "max_output_tokens",
        error=response.error or (None if ended else f"the response is {response.status}"),
        model=response.model,
        price_class=present(service_tier=response.service_tier),
        tokens=response.usage.counts() if response.usage else None,
        logprobs=[token for part in parts for token in part.logprobs or ()],
    )


WIRE = Wire(Dialect("/responses"), _write, _read)
