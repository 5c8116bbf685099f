"""The lines of JSON that pass between shiphold and a process that hosts Python functions."""

from typing import Any, Literal

from msgspec import Struct

from shiphold.exchange import Request

Verb = Literal["open", "load", "vet", "files", "agent", "hook", "observe", "cancel"]


class Order(Struct, frozen=True, omit_defaults=True):
    id: int
    verb: Verb
    function: str = ""
    request: Request | None = None
    seconds: float = 0.0
    paths: tuple[str, ...] = ()
    """For `open`: the suite's folder, and then where modules are looked for."""


class Answer(Struct, frozen=True, omit_defaults=True):
    id: int
    value: Any = None
    fault: Literal["refused", "failed", "timed_out"] | None = None
    """With a fault, `value` is a sentence."""
