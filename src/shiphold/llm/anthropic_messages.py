"""Anthropic's Messages wire."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.exchange import Tokens, ToolCall
from shiphold.llm.wire import (
    Answer,
    Dialect,
    Json,
    Message,
    Query,
    TokenCounts,
    Wire,
    calls_with_ids,
    present,
    result_text,
)
from shiphold.suite.schema.agent import Tool

DEFAULT_MAX_TOKENS = 16_000
"""The wire demands a limit. Thinking counts toward it, and every model since Claude 4 allows it."""


def _write(query: Query) -> Json:
    system = [values.as_text(m.content) for m in query.messages if m.role == "system"]
    return present(
        model=query.model,
        system="\n\n".join(system) or None,
        messages=list(_messages([m for m in query.messages if m.role != "system"])),
        tools=[_tool(tool) for tool in query.tools] or None,
        temperature=query.temperature,
        max_tokens=query.max_tokens or DEFAULT_MAX_TOKENS,
        output_config=query.schema and {"format": {"type": "json_schema", "schema": query.schema}},
    )


def _messages(messages: Sequence[Message]) -> Iterator[Json]:
    for position, message in enumerate(messages):
        if not message.tool_calls:
            yield {"role": message.role, "content": message.content}
            continue
        calls = calls_with_ids(message, position)
        said = [{"type": "text", "text": message.content}] if message.content else []
        yield {"role": message.role, "content": said + [_use(*call) for call in calls]}
        yield {"role": "user", "content": [_result(*call) for call in calls]}


def _use(call_id: str, call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call_id, "name": call.name, "input": call.args}


def _result(call_id: str, call: ToolCall) -> Json:
    return {"type": "tool_result", "tool_use_id": call_id, "content": result_text(call)}


def _tool(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


class _Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    input: Any = None


class _CacheCreation(Struct):
    ephemeral_1h_input_tokens: Tokens | None = None


class _Usage(Struct):
    input_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None
    cache_creation: _CacheCreation | None = None
    output_tokens: Tokens | None = None
    speed: str | None = None

    def counts(self) -> TokenCounts:
        fresh, written = self.input_tokens, self.cache_creation_input_tokens
        return TokenCounts(
            input=None if fresh is None else fresh + (written or 0),
            cached=self.cache_read_input_tokens,
            output=self.output_tokens,
            cache_written=written,
            cache_written_1h=(self.cache_creation or _CacheCreation()).ephemeral_1h_input_tokens,
        )


class _Refusal(Struct):
    explanation: str | None = None


class _Message(Struct):
    content: list[_Block] | None = None
    stop_reason: str | None = None
    stop_details: _Refusal | None = None
    error: Any = None
    model: str | None = None
    usage: _Usage | None = None

    def __post_init__(self) -> None:
        if self.content is None and not self.error:
            raise ValueError("it has no `content`")

    def blocks(self, kind: str) -> list[_Block]:
        return [block for block in self.content or () if block.type == kind]


_decode = msgspec.json.Decoder(_Message).decode


def _read(body: bytes) -> Answer:
    message = _decode(body)
    refusal = message.stop_details.explanation if message.stop_details else None
    return Answer(
        text="".join(block.text for block in message.blocks("text")) or refusal or "",
        tool_calls=[ToolCall(block.name, block.input) for block in message.blocks("tool_use")],
        stop_reason=message.stop_reason,
        cut_off=message.stop_reason in ("max_tokens", "model_context_window_exceeded"),
        error=message.error,
        model=message.model,
        price_class=present(speed=message.usage and message.usage.speed),
        tokens=message.usage.counts() if message.usage else None,
    )


_DIALECT = Dialect(
    path="/messages",
    headers={"anthropic-version": "2023-06-01"},  # Later versions refuse `temperature`.
    key_header="x-api-key",  # Some hosts of this wire read no bearer token.
)
WIRE = Wire(_DIALECT, _write, _read)
