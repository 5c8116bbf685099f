"""JSON values: the form in which inputs, outputs and world states are compared and stored."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

import msgspec

MAX_VALUES = 1_000_000
"""In what an agent sends. Parsed, a value of a few bytes can take 200."""
TOO_MANY = f"over {MAX_VALUES:,} values"
_TEXT = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_CROWD = re.compile(rb'\s*+[\[{](?:(?:[^"\[{,]++|%b)*+[\[{,]){%d}+' % (_TEXT, MAX_VALUES))


class Untyped(str):
    """A spreadsheet's cell, such as `4` or `TRUE`, which may mean text or the value it spells."""

    __slots__ = ()

    @property
    def spelt(self) -> Any:
        return decode(self.lower())


def _simplify(value: object) -> object:
    for method in ("model_dump", "tolist"):  # pydantic models, numpy values
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be written as JSON")


def _tagged(value: object) -> object:
    """An untyped cell matches more than its text does, so the two must not share a hash."""
    if type(value) is not Untyped:
        raise TypeError(f"a value of type {type(value).__name__} has no fingerprint")
    return {"untyped": str(value)}


encode = msgspec.json.Encoder(enc_hook=_simplify).encode
decode = msgspec.json.Decoder().decode
_canonical = msgspec.json.Encoder(enc_hook=_tagged, order="sorted").encode

NOT_JSON = (msgspec.MsgspecError, TypeError, ValueError, RecursionError)
"""What `encode` and `decode` raise for a value or text that JSON cannot hold."""


def is_crowded(data: bytes) -> bool:
    """Whether JSON has too many values, by the commas and opening brackets outside its texts."""
    may_be = len(data) > MAX_VALUES and sum(map(data.count, b"[{,")) > MAX_VALUES
    return may_be and _CROWD.match(data) is not None


def decode_sent(data: bytes | str) -> Any:
    """As `decode`, for what an agent sent. Too many values are no `DecodeError`: it may be JSON."""
    if is_crowded(data.encode() if isinstance(data, str) else data):
        raise ValueError(f"it has {TOO_MANY}")
    return decode(data)


def copy(value: Any) -> Any:
    """A deep copy made of plain JSON types, which a user's function may change freely."""
    return value if value is None or type(value) is str else decode(encode(value))


def show(value: object) -> str:
    """The value as compact JSON, for a message."""
    return msgspec.json.format(encode(value), indent=0).decode()


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return str(value) if isinstance(value, str) else show(value)


def fingerprint(value: object) -> str:
    """A short hash of the value that ignores the order of keys."""
    return blake2b(_canonical(value), digest_size=8).hexdigest()


def pick(value: Any, path: str) -> Any:
    """The part of `value` at a dotted path such as `choices.0.text`.

    Raises LookupError when there is no such part.
    """
    for step in path.split("."):
        if isinstance(value, dict):
            value = value[step]
        elif isinstance(value, list) and step.removeprefix("-").isdecimal():
            value = value[int(step)]
        else:
            raise KeyError(step)
    return value
