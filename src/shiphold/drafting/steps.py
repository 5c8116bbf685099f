"""Saves one step of a live conversation as a draft case."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from shiphold import values
from shiphold.drafting.conversation import Conversation, opening
from shiphold.drafting.drafter import Drafter, Lead, LeftOut
from shiphold.drafting.shelf import open_shelf
from shiphold.drafting.tools import Tools
from shiphold.exchange import Outcome, Reply, Turn
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.traffic.trace import Message
from shiphold.suite.schema.declared import Provenance


def save_step(
    suite: Path,
    input: Any,
    reply: Reply,
    *,
    history: Sequence[Turn] = (),
    source: str,
    category: str | None = None,
    tool_names: Iterable[str] = (),
) -> str | None:
    """The id of a new, redacted case whose checks ask for what this reply did.

    None if the step was saved before, failed, or has nothing to check. Of `tool_names`, those that
    change things and that the reply did not call are forbidden.
    """
    calls = tuple(reply.tool_calls or ())
    asked = opening(tuple(message for turn in history for message in _messages(turn)), input)
    talk = Conversation(
        trace_id=reply.trace_id or os.urandom(8).hex(),
        input=asked,
        turns=(Turn(input, reply.output, calls),),
        models=tuple(reply.model_ids or ()),
        has_failed=reply.outcome is not Outcome.OK,
    )
    lead = Lead(conversations=[talk], origins=[Provenance(source=source)], categories=[category])
    with open_shelf(suite) as shelf:
        names = [*tool_names, *(call.name for call in calls)]
        try:
            case = Drafter(shelf, TrustFolder.of(suite), Tools(), names).draft(
                lead, "error_finding"
            )
        except LeftOut:
            return None
    return str(case.id) if case else None


def _messages(turn: Turn) -> Iterable[Message]:
    yield Message("user", values.as_text(turn.input))
    if turn.output is not None:
        yield Message("assistant", values.as_text(turn.output))
