"""Drafts cases from what a suite has imported, or from one step of a live conversation."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.drafting.conversation import Conversation, opening
from shiphold.drafting.drafter import Drafter, LeftOut
from shiphold.drafting.folder import open_drafts
from shiphold.drafting.survey import Survey, Task
from shiphold.drafting.tools import Tools
from shiphold.exchange import Outcome, Reply, Turn
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.traffic.trace import Message
from shiphold.suite.load import read_suite_file
from shiphold.suite.schema.declared import CaseSet
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.traffic.store import imports_of, sourced_traces

SIZE = 100


class NewCase(Struct, frozen=True):
    id: str
    category: str | None
    is_observed: bool
    do_nothing_is_right: bool


class Drafts(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/drafts@1"
    path: str
    """Of the suite."""
    folder: str
    week: str | None
    traces: int
    added: list[NewCase]
    known: int
    """The chosen tasks that had been drafted before."""
    left_out: dict[str, int]
    """How many conversations no case could be modelled on, by reason."""
    changing_tools: list[str]

    def exit_status(self) -> int:
        return 0 if self.added or self.known else 4


def draft_cases(suite: Path, *, size: int = SIZE, changes: Sequence[str] = ()) -> Drafts:
    """Error-finding cases, spread evenly over the categories."""
    seed, folder = read_suite_file(suite).seed, TrustFolder.of(suite)
    survey = Survey(partial(sourced_traces, folder, imports_of(suite)), changes, size, seed)
    return draft_tasks(suite, folder, survey, survey.choose(by_share=False), "error_finding")


def draft_tasks(
    suite: Path,
    keys: TrustFolder,
    survey: Survey,
    tasks: Sequence[Task],
    set: CaseSet | None,
    week: str | None = None,
) -> Drafts:
    left_out = Counter(survey.unusable)
    cases: list[Case | None] = []
    with open_drafts(suite) as drafts:
        drafter = Drafter(drafts, keys, survey.tools, survey.tool_names)
        for task in tasks:
            try:
                cases.append(drafter.draft(task, set, [week] if week else []))
            except LeftOut as reason:
                left_out[str(reason)] += len(task)
    return Drafts(
        path=str(suite),
        folder=str(drafts.path),
        week=week,
        traces=survey.traces.total(),
        added=[_summary(case) for case in cases if case],
        known=cases.count(None),
        left_out=dict(left_out),
        changing_tools=drafter.changing,
    )


def _summary(case: Case) -> NewCase:
    is_observed = case.provenance is not None and not case.provenance.draft
    return NewCase(str(case.id), case.category, is_observed, case.do_nothing_is_right)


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
        source=source,
        category=category,
        input=asked,
        turns=(Turn(input, reply.output, calls),),
        models=tuple(reply.model_ids or ()),
        has_failed=reply.outcome is not Outcome.OK,
    )
    names = [*tool_names, *(call.name for call in calls)]
    with open_drafts(suite) as drafts, suppress(LeftOut):
        drafter = Drafter(drafts, TrustFolder.of(suite), Tools(), names)
        if case := drafter.draft([talk], "error_finding"):
            return str(case.id)
    return None


def _messages(turn: Turn) -> Iterable[Message]:
    yield Message("user", values.as_text(turn.input))
    if turn.output is not None:
        yield Message("assistant", values.as_text(turn.output))
