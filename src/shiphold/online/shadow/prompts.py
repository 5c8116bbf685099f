"""The request of a pair, on any wire: the conversation so far, and the model's steps in it."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.exchange import ToolCall, Turn
from shiphold.importers.traces.messages import Said, said_in
from shiphold.importers.traces.transcript import Transcript
from shiphold.llm.wire import Json
from shiphold.records.traffic.trace import Message, Origin, Trace

NULL = Raw(b"null")
MEND = "Mend the line, or remove it"

Place = tuple[Path, int]

_RUN_BY_THE_PROVIDER = ("srvtoolu_", "mcptoolu_")


class Body(Struct):
    messages: list[Json] | None = None
    input: list[Json] | str | None = None
    tools: Raw = NULL
    previous_response_id: Any = None


class Prompt(Struct, frozen=True):
    place: Place
    items: list[Json]
    steps: list[int]
    """Where in the items each earlier step of the model starts."""
    tools: bytes
    is_whole: bool
    """False where the provider holds the earlier turns."""

    def lead(self, depth: int) -> list[Json]:
        """What led to a step: the step before, and what the model was told since."""
        start = self.steps[depth - 1] if depth else 0
        return self.items[start : self.steps[depth] if depth < len(self.steps) else None]

    def said_before(self, depth: int) -> list[Said]:
        said = self._said(self.lead(depth))
        return [each for each in said if getattr(each, "role", "") != "system"]

    def turns(self) -> list[Turn]:
        messages = Transcript(self._said(self.items)).messages()
        return Trace(id="", origin=Origin("pair"), messages=messages).turns()

    def _said(self, items: list[Json]) -> list[Said]:
        try:
            return said_in(items)
        except (LookupError, AttributeError, *values.NOT_JSON):
            raise InputError(f"a message is of no known form. {MEND}", *self.place) from None


_decode = msgspec.json.Decoder(Body | None).decode


def read_prompt(request: Body | str | None, place: Place) -> Prompt:
    """From the body, or from its JSON as text. Raises ValueError."""
    body = _decode(request) if isinstance(request, str) else request
    if body is None or (items := body.messages or body.input) is None:
        raise ValueError("the `request` has no `messages` or `input`. Record the provider's body")
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    if body.messages:
        steps = [n for n, item in enumerate(items) if item.get("role") == "assistant"]
    else:
        steps = _starts(items)
    return Prompt(place, items, steps, bytes(body.tools), not body.previous_response_id)


def calls_in(said: list[Said]) -> list[ToolCall]:
    calls = (call for each in said if isinstance(each, Message) for call in each.calls)
    own = (call for call in calls if not (call.id or "").startswith(_RUN_BY_THE_PROVIDER))
    return [with_parsed_args(ToolCall(call.name, call.args)) for call in own]


def with_parsed_args(call: ToolCall) -> ToolCall:
    """Arguments that are not JSON stay as they are."""
    if call.args is None or isinstance(call.args, str):
        with suppress(*values.NOT_JSON):
            return ToolCall(call.name, values.decode(call.args or "{}"))
    return call


def _starts(items: list[Json]) -> list[int]:
    """On the Responses wire one step is several items: reasoning, a message and calls."""
    own = [
        item.get("role") == "assistant" or str(item.get("type")).endswith(("_call", "reasoning"))
        for item in items
    ]
    return [n for n, (was, now) in enumerate(pairwise([False, *own])) if now and not was]
