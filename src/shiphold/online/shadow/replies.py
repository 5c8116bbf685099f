"""What one side of a pair answered, and whether its calls could have been run."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from jsonschema import Draft202012Validator
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from shiphold import values
from shiphold.exchange import ToolCall
from shiphold.importers.traces.messages import definitions_in
from shiphold.llm.provider import WIRES
from shiphold.llm.streams import whole_body
from shiphold.llm.wire import Answer
from shiphold.online.shadow.pairs import Pair, Side
from shiphold.online.shadow.prompts import with_parsed_args

_decode_text = msgspec.json.Decoder(str).decode


def answers_of(pair: Pair) -> list[Answer]:
    """With an `error` where the side gave no reply, and otherwise with its arguments parsed."""
    return list(map(_answer, pair.sides, pair.wires))


def _answer(side: Side, wire: str) -> Answer:
    if side.status is not None and not 200 <= side.status < 300:
        return Answer(error=f"HTTP {side.status}")
    if side.error:
        return Answer(error="its `error` is set")
    try:
        body = bytes(side.response)
        is_text = body.startswith(b'"')
        answer = WIRES[wire].read(whole_body(_decode_text(body), wire) if is_text else body)
    except values.NOT_JSON:
        return Answer(error=f"its `response` is not an answer on the {wire} wire")
    if answer.error:
        return Answer(error="its `response` is an error, or broke off", tokens=answer.tokens)
    calls = list(map(with_parsed_args, answer.tool_calls))
    return Answer(text=answer.text, tool_calls=calls, tokens=answer.tokens)


def calls_as_json(calls: Sequence[ToolCall]) -> bytes:
    """A key for caches: the two sides and production mostly make the same calls."""
    return values.encode([(call.name, call.args) for call in calls])


@lru_cache(64)
def has_invalid_call(calls: bytes, offered: bytes) -> bool | None:
    """None where no tools are on record."""
    if not (validators := _validators(offered)):
        return None
    made = values.decode(calls)
    return any(name not in validators or not _fits(args, validators[name]) for name, args in made)


def _fits(args: Any, validator: Validator | None) -> bool:
    try:
        return validator is None or (isinstance(args, dict) and validator.is_valid(args))
    except Exception:  # nobody vetted this schema, and a broken one fails in any way it likes
        return True


@lru_cache(32)
def _validators(offered: bytes) -> dict[str, Validator | None]:
    tools = definitions_in(values.decode(offered))
    return {tool.name: _validator(tool.parameters) if tool.parameters else None for tool in tools}


def _validator(schema: dict[str, Any]) -> Validator:
    """The empty registry keeps a `$ref` from being fetched."""
    draft = validator_for({"$schema": str(schema.get("$schema"))}, default=Draft202012Validator)
    return draft(schema, registry=Registry())
