"""Recorded tool results, served in place of the tools."""

import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec

from shiphold import values
from shiphold.errors import NotRecorded
from shiphold.exchange import ToolCall, current_trial
from shiphold.wording import clip

_canonical = msgspec.json.Encoder(order="sorted").encode
_FAILURE = re.compile(r'\s*(error\b|\{\s*"error"\s*:\s*["{])', re.IGNORECASE)


def recorded_result(name: str, args: Any = None) -> Any:
    """What this call of a tool returned when the case was recorded. Raises NotRecorded."""
    results = (current_trial().fakes or {}).get(call_key(name, args))
    if not results:
        call = clip(f"{name}({values.show(args) if args else ''})", 300)
        raise NotRecorded(f"no result of {call} was recorded. Add it to the case's `fakes`")
    return results.pop(0) if results[1:] else values.copy(results[0])


def served(fakes: Iterable[ToolCall], made: Iterable[ToolCall] = ()) -> dict[str, list[Any]]:
    """The results that each call has left after those `made`. Its last is never used up.

    Calls are named by a hash, since a list of them would show the agent which are expected.
    """
    results: dict[str, list[Any]] = {}
    for fake in fakes:
        results.setdefault(call_key(fake.name, fake.args), []).append(values.copy(fake.result))
    for call in made:
        if (left := results.get(call_key(call.name, call.args), []))[1:]:
            del left[0]
    return results


def call_key(name: str, args: Any) -> str:
    """The SHA-256 of `[name, args]` as compact JSON with sorted keys, in which 2.0 is 2."""
    if isinstance(args, str) and args.lstrip().startswith("{"):
        with suppress(msgspec.DecodeError):
            args = values.decode(args)
    return sha256(_canonical([name, _plain(values.copy(args) or {})])).hexdigest()


def is_failure(result: Any) -> bool:
    """Whether a tool's result says that the call failed."""
    if isinstance(result, dict):
        return bool(result.get("error"))
    return isinstance(result, str) and bool(_FAILURE.match(result))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
