"""A run's lines with their secrets taken out, and put back for a regrade."""

from typing import TypeVar

import msgspec
from msgspec.structs import replace

from shiphold.records.attempt import Attempt, Transcript
from shiphold.records.privacy.secrets import Secrets
from shiphold.values import copy, encode

_AGENT_TEXT = {
    Transcript: ("output", "tool_calls", "history", "before", "after", "last_input"),
    Attempt: ("model_ids", "trace_id", "scores", "agent_scores"),
}

Line = TypeVar("Line", Attempt, Transcript)


def scrubbed(line: Line, secrets: Secrets) -> Line:
    if not secrets.occur_in(encode(line)):
        return line
    fields = {name: secrets.scrub(getattr(line, name)) for name in _AGENT_TEXT[type(line)]}
    if isinstance(line, Transcript):
        fields["secrets"] = secrets.digests(encode(fields).decode()) | dict(line.secrets or {})
    return replace(line, **fields)


def restored(said: Transcript, secrets: Secrets) -> Transcript:
    if b"[secret:" not in encode(said):
        return said
    return msgspec.convert(secrets.restore(copy(said), said.secrets), Transcript)
