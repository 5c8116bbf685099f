"""The Chat Completions wire, which most servers speak."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.exchange import ToolCall
from shiphold.llm.openai_usage import ChatUsage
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

_OPENAI_MODEL = re.compile(r"(^|[/:])((chat)?gpt-\d|o\d(-|$))", re.IGNORECASE)
"""Some of these refuse `max_tokens`, while other makers refuse or ignore its newer name."""
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Gemini refuses a call of the present turn that has no signature. This is Google's stand-in."""
_BROKE_OFF = ("error", "insufficient_system_resource")


def _write(query: Query) -> Json:
    limit = "max_completion_tokens" if _OPENAI_MODEL.search(query.model) else "max_tokens"
    signature = _UNSIGNED if "gemini-3" in query.model else None
    return present(
        model=query.model,
        messages=list(_messages(query.messages, signature)),
        tools=[_tool(tool) for tool in query.tools] or None,
        temperature=query.temperature,
        **{limit: query.max_tokens},
        response_format=query.schema
        and {"type": "json_schema", "json_schema": strict_format(query.schema)},
        logprobs=True if query.top_logprobs else None,
        top_logprobs=query.top_logprobs,
    )


def _messages(messages: Sequence[Message], signature: Json | None) -> Iterator[Json]:
    for position, message in enumerate(messages):
        if not message.tool_calls:
            yield {"role": message.role, "content": message.content}
            continue
        calls = calls_with_ids(message, position)
        asked = [_call(call_id, call, signature) for call_id, call in calls]
        yield {"role": message.role, "content": message.content or None, "tool_calls": asked}
        for call_id, call in calls:
            yield {"role": "tool", "tool_call_id": call_id, "content": result_text(call)}


def _call(call_id: str, call: ToolCall, signature: Json | None) -> Json:
    function = {"name": call.name, "arguments": values.show(call.args)}
    return present(id=call_id, type="function", function=function, extra_content=signature)


def _tool(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


class _Function(Struct):
    name: str
    arguments: Any = None


class _Call(Struct):
    function: _Function


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or self.refusal or ""


class _Logprobs(Struct):
    content: list[Token] | None = None


class _Choice(Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None
    error: Any = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    error: Any = None
    model: str | None = None
    service_tier: str | None = None
    usage: ChatUsage | None = None

    def __post_init__(self) -> None:
        if not self.choices and not self.error:
            raise ValueError("it has no `choices`")


_decode = msgspec.json.Decoder(_Completion).decode


def _read(body: bytes) -> Answer:
    completion = _decode(body)
    choice = completion.choices[0] if completion.choices else _Choice()
    functions = [call.function for call in choice.message.tool_calls or ()]
    broke_off = "the answer broke off" if choice.finish_reason in _BROKE_OFF else None
    return Answer(
        text=choice.message.text,
        tool_calls=[ToolCall(function.name, function.arguments) for function in functions],
        stop_reason=choice.finish_reason,
        cut_off=choice.finish_reason in ("length", "model_length"),
        error=completion.error or choice.error or broke_off,
        model=completion.model,
        price_class=present(service_tier=completion.service_tier),
        tokens=completion.usage.counts() if completion.usage else None,
        logprobs=(choice.logprobs or _Logprobs()).content or (),
    )


WIRE = Wire(Dialect("/chat/completions"), _write, _read)
