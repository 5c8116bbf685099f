"""What passes between shiphold and an agent: a request, a reply, and how the attempt ended."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from enum import StrEnum
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from shiphold import values
from shiphold.errors import ShipholdError

MAX_REPLY_BYTES = 16 * 2**20


class Outcome(StrEnum):
    """How an attempt ended."""

    OK = "ok"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    NO_OUTPUT = "no_output"
    UNPARSEABLE = "unparseable"
    BUDGET_EXCEEDED = "budget_exceeded"
    RATE_LIMITED = "rate_limited"
    PROVIDER_ERROR = "provider_error"
    MODEL_DISABLED = "model_disabled"
    AUTH_ERROR = "auth_error"
    CLI_MISSING = "cli_missing"
    HARNESS_ERROR = "harness_error"
    NOT_RECORDED = "not_recorded"


UNFINISHED = frozenset(
    {
        Outcome.TIMEOUT,
        Outcome.CRASHED,
        Outcome.NO_OUTPUT,
        Outcome.UNPARSEABLE,
        Outcome.BUDGET_EXCEEDED,
        Outcome.NOT_RECORDED,  # or a wrong call, which has no fake, would only be tried again
    }
)
"""The agent's own failures. They count against it and are never retried."""

UNMEASURED = frozenset(Outcome) - UNFINISHED - {Outcome.OK}
"""Failures that say nothing about the agent. They are retried."""


def outcome_of_status(status: int) -> Outcome:
    """What an HTTP error from a model provider means for the attempt."""
    known = {
        401: Outcome.AUTH_ERROR,
        403: Outcome.AUTH_ERROR,
        404: Outcome.MODEL_DISABLED,
        429: Outcome.RATE_LIMITED,
    }
    return known.get(status, Outcome.PROVIDER_ERROR)


class Keyed(Struct, frozen=True):
    """Fields can be read as `x["name"]` too, as code that gets the same thing as JSON does."""

    def __getitem__(self, key: str) -> Any:
        if key not in self.__struct_fields__:
            raise KeyError(key)
        return getattr(self, key)


Tokens = Annotated[int, Meta(ge=0, le=2**53)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]
_Id = Annotated[str, Meta(max_length=1024)]
"""Ids go into `outcomes.jsonl`, which people commit."""


class Usage(Keyed, frozen=True, omit_defaults=True):
    """What a call consumed. The token buckets are disjoint, and unknown is None."""

    tokens_input: Tokens | None = None
    tokens_cached: Tokens | None = None
    tokens_output: Tokens | None = None
    cost_usd: Amount | None = None


class ToolCall(Keyed, frozen=True, forbid_unknown_fields=True):
    """Strict, since arguments under another key would hide from `tool_forbidden`."""

    name: str
    args: Any = msgspec.field(default_factory=dict)
    result: Any = None


class Turn(Keyed, frozen=True):
    """An earlier call of the same attempt."""

    input: Any
    output: Any
    tool_calls: Sequence[ToolCall] | None = None


class Request(Keyed, frozen=True, omit_defaults=True):
    """Everything that an agent or a hook is told. It never holds the expected outcome."""

    case: str
    trial: int
    attempt: int
    variant: str
    model: str | None
    params: dict[str, Any]
    input: Any
    history: Sequence[Turn]
    state: Any
    world: str
    fakes: dict[str, list[Any]] | None = None
    """Recorded tool results, by a hash of the call."""


class Reply(Keyed, frozen=True, omit_defaults=True):
    """An agent's answer. Mappings may stand in for `Usage` and `ToolCall`."""

    output: Any = None
    outcome: Outcome = Outcome.OK
    error: str | None = None
    tool_calls: Sequence[ToolCall] | None = None
    usage: Usage | None = None
    scores: Mapping[str, float] | None = None
    model_ids: Annotated[Sequence[_Id], Meta(max_length=1024)] | None = None
    trace_id: _Id | None = None
    retry_after: Amount | None = None
    """Seconds that the endpoint asked to be left alone."""


_decode_reply = msgspec.json.Decoder(Reply).decode


def failed(outcome: Outcome, error: str) -> Reply:
    return Reply(outcome=outcome, error=error)


def parse_reply(data: bytes) -> Reply:
    """The reply that these bytes hold, or one that says why they hold none."""
    if len(data) > MAX_REPLY_BYTES:
        return TOO_LARGE
    if values.is_crowded(data):
        return TOO_CROWDED
    if not data or data.isspace():
        return failed(Outcome.NO_OUTPUT, "the reply is empty")
    try:
        return _decode_reply(data)
    except values.NOT_JSON as error:
        text = data.decode(errors="replace")
        return failed(Outcome.UNPARSEABLE, f'not a reply like {{"output": ...}} ({error}): {text}')


TOO_LARGE = failed(Outcome.UNPARSEABLE, f"the reply is over {MAX_REPLY_BYTES >> 20} MiB")
TOO_CROWDED = failed(Outcome.UNPARSEABLE, f"the reply has {values.TOO_MANY}")

CURRENT: ContextVar[Request] = ContextVar("shiphold.request")


def current_trial() -> Request:
    """The request that the calling Python agent is serving."""
    try:
        return CURRENT.get()
    except LookupError:
        raise ShipholdError(
            "current_trial() works only inside an agent that shiphold is calling"
        ) from None
