"""A query and an answer in no provider's terms. Each wire translates them to its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from shiphold import values
from shiphold.exchange import ToolCall
from shiphold.suite.schema.agent import Tool

Json = dict[str, Any]
Role = Literal["system", "user", "assistant"]


class Message(Struct, frozen=True):
    """`content` is text, or parts in the wire's own form. Only the assistant calls tools."""

    role: Role
    content: str | list[Json]
    tool_calls: Sequence[ToolCall] = ()


class Query(Struct, frozen=True, kw_only=True):
    model: str
    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    temperature: float | None = None
    max_tokens: int | None = None
    schema: Json | None = None
    """The JSON Schema that the text of the answer is to fit."""
    top_logprobs: int | None = None
    """How many of the likeliest tokens to report at each place, on the wires that can."""
    params: Mapping[str, Any] = {}
    """Keys of the request body, laid over the others at every depth."""


class TokenCounts(Struct, frozen=True, kw_only=True):
    """Tokens as they are billed."""

    input: int | None
    """Those not read from a cache, including those written to one."""
    cached: int | None
    output: int | None
    """Including reasoning."""
    cache_written: int | None = None
    cache_written_1h: int | None = None


class Token(Struct, frozen=True):
    """How likely a token of the answer was, as both of OpenAI's wires report it."""

    token: str
    logprob: float | None = None
    """Some servers write a chance of zero as null."""
    top_logprobs: "list[Token] | None" = None
    """The likeliest tokens at this place, which may include this one."""


class Weighed(Struct, frozen=True):
    """The output of a query that asked for log-probabilities."""

    text: str
    tokens: Sequence[Token]


class Answer(Struct, frozen=True, kw_only=True):
    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    """Their `args` may still be JSON text."""
    stop_reason: str | None = None
    cut_off: bool = False
    """Whether a limit on tokens ended it."""
    error: object = None
    model: str | None = None
    price_class: Mapping[str, str] = {}
    """What else sets the price, such as the service tier."""
    tokens: TokenCounts | None = None
    cost_usd: float | None = None
    """Only if the server states it."""
    logprobs: Sequence[Token] = ()


class Dialect(Struct, frozen=True):
    """What a kind of service adds to an endpoint: a path, headers, and a place for the key."""

    path: str = ""
    headers: Mapping[str, str] = {}
    key_header: str | None = None
    """A header that holds the key, beside `Authorization`."""


class Wire(Struct, frozen=True):
    dialect: Dialect
    write: Callable[[Query], Json]
    read: Callable[[bytes], Answer]
    """Raises one of `values.NOT_JSON` for a body that is not of this wire."""


def present(**fields: object) -> Json:
    """The fields that are set. Some models refuse even a null for what they do not support."""
    return {name: value for name, value in fields.items() if value is not None}


def overlaid(below: Json, above: Mapping[str, Any] | None) -> Json:
    """Mappings merge at every depth. Anything else in `above` replaces what is below it."""
    result = dict(below)
    for key, value in (above or {}).items():
        is_nested = isinstance(value, dict) and isinstance(below.get(key), dict)
        result[key] = overlaid(below[key], value) if is_nested else value
    return result


def strict_format(schema: Json) -> Json:
    return {"name": "answer", "strict": True, "schema": schema}


def calls_with_ids(message: Message, position: int) -> list[tuple[str, ToolCall]]:
    """The message's tool calls, with ids of nine letters and digits, as Mistral demands."""
    return [(f"c{position:04}{n:04}", call) for n, call in enumerate(message.tool_calls)]


def result_text(call: ToolCall) -> str:
    """Every wire refuses a conversation in which a tool call has no result."""
    return "The tool was not run." if call.result is None else values.as_text(call.result)
