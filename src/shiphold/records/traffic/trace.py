"""A recorded conversation, whichever tool recorded it. Unknown is None, or empty."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from shiphold.exchange import ToolCall, Turn, Usage
from shiphold.records.ledger import Stored

Role = Literal["system", "user", "assistant"]
Scalar = str | int | float | bool


class RecordedCall(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A call of a tool, with what came back."""

    name: str
    id: str | None = None
    args: Any = field(default_factory=dict)
    result: Any = None
    """As it was recorded: JSON text stays text."""
    error: str | None = None

    def as_tool_call(self) -> ToolCall:
        return ToolCall(self.name, self.args, self.error if self.result is None else self.result)


class Message(Struct, frozen=True, omit_defaults=True):
    """A tool's result is no message: it is part of the call."""

    role: Role
    text: str = ""
    calls: tuple[RecordedCall, ...] = ()


class ToolDefinition(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None


class Origin(Struct, frozen=True, omit_defaults=True):
    format: str
    file: str | None = None
    line: int | None = None


class Trace(Stored, frozen=True, kw_only=True, omit_defaults=True, tag="shiphold/trace@1"):
    """Its text is as recorded. It goes through `redact` before it reaches a tracked file."""

    id: str
    origin: Origin
    session: str | None = None
    task: str | None = None
    """What recordings of one task share, where the export has several tries at each."""
    category: str | None = None
    started: datetime | None = None
    """In UTC."""
    latency_ms: float | None = None
    first_reply_ms: float | None = None
    """Until the first token, or else the first whole message, that was text for the user."""

    system: str | None = None
    history: tuple[Message, ...] = ()
    """Earlier turns, which the agent was shown. They happened in other traces."""
    messages: tuple[Message, ...] = ()
    input: Any = None
    """What the application was called with, where that was data rather than a message."""
    output: Any = None
    """What it returned, where that was data rather than a message."""
    tools: tuple[ToolDefinition, ...] = ()

    models: tuple[str, ...] = ()
    usage: Usage = Usage()
    is_list_price: bool = False
    """Whether any of the cost was worked out from tokens, rather than recorded."""
    error: str | None = None
    """Why the whole trace failed. An error that the agent got over is only on its call."""
    records_errors: bool = True
    """False where the export has no place for an error, so that the lack of one says nothing."""

    expected: Any = None
    expected_calls: tuple[RecordedCall, ...] | None = None
    """Empty when the right thing is to call no tool."""
    scores: dict[str, float] = {}
    version: str | None = None
    release: str | None = None
    metadata: dict[str, Scalar] = {}

    def calls(self) -> Iterator[RecordedCall]:
        return (call for message in self.messages for call in message.calls)

    def turns(
        self, as_call: Callable[[RecordedCall], ToolCall] = RecordedCall.as_tool_call
    ) -> list[Turn]:
        """What the user said each time, with the agent's last text and all its calls in answer."""
        turns: list[Turn] = []
        for message in self.messages:
            if message.role == "user":
                turns.append(Turn(message.text, None, ()))
            elif message.role == "assistant":
                last = turns.pop() if turns else Turn(None, None, ())
                calls = (*(last.tool_calls or ()), *map(as_call, message.calls))
                turns.append(Turn(last.input, message.text or last.output, calls))
        return turns
