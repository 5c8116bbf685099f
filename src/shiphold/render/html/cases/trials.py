"""The trials of a case as a reader sees them: counters, each check, and what the agent did."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import islice
from operator import attrgetter
from typing import Any

from shiphold import values
from shiphold.checks.matching import Change, changes, dotted
from shiphold.exchange import ToolCall, Turn
from shiphold.records.attempt import Attempt, Transcript
from shiphold.records.rows import COUNTERS
from shiphold.records.work import work_in
from shiphold.render.html.cases.model import Texts, Trial, Verdict, readable

MOST_CHANGES = 100
_counters = attrgetter(*COUNTERS)


def trial_of(
    number: int, mark: str, attempt: Attempt, said: Transcript | None, why: str | None, texts: Texts
) -> Trial:
    checks, judged = attempt.checks or {}, attempt.judged or {}
    reasons = _by_check(why, checks) if why else {}
    verdicts = [
        Verdict(
            name,
            verdict,
            texts.add(reasons[name]) if name in reasons else None,
            judged[name].score if name in judged else None,
        )
        for name, verdict in checks.items()
    ]
    return Trial(
        number=number,
        mark=mark,
        outcome=attempt.outcome,
        counters=_counters(attempt),
        stored=attempt.stored,
        checks=verdicts,
        why=texts.add(why) if why and not reasons else None,
        parts=texts.parts(_parts(attempt, said)) if said else [],
    )


def _by_check(why: str, checks: Mapping[str, str]) -> dict[str, str]:
    """A run keeps the checks' reasons as one text, which is split only where that is certain."""
    faulted = [name for name, verdict in checks.items() if verdict != "pass"]
    reasons = why.split("; ") if len(faulted) > 1 else [why]
    is_certain = len(reasons) == len(faulted) and (len(faulted) == 1 or not why.endswith("…"))
    return dict(zip(faulted, reasons, strict=True)) if is_certain else {}


def _parts(attempt: Attempt, said: Transcript) -> dict[str, str | None]:
    return {
        "Earlier replies": _replies(said.history) if said.history else None,
        "Simulated user": said.last_input and _messages(said),
        "Output": None if said.output is None else readable(said.output),
        "Tool calls": None if said.tool_calls is None else _calls(said.tool_calls),
        **_world(said),
        "Scores": values.show(attempt.scores) if attempt.scores else None,
        "Trace": attempt.trace_id,
    }


def _world(said: Transcript) -> dict[str, str | None]:
    if (work := work_in(said.after)) is not None:
        return {"Diff": work.diff or "none", "Check": work.check.output if work.check else None}
    return {"State change": None if said.after is None else _state_change(said.before, said.after)}


def _replies(turns: Sequence[Turn]) -> str:
    return "\n".join(f"{n}. {values.as_text(turn.output)}" for n, turn in enumerate(turns, 1))


def _messages(said: Transcript) -> str:
    later = (*(turn.input for turn in said.history[1:]), said.last_input)
    return "\n".join(f"{n}. {values.as_text(text)}" for n, text in enumerate(later, 2))


def _calls(calls: Sequence[ToolCall]) -> str:
    def line(call: ToolCall) -> str:
        result = "" if call.result is None else f"\n  → {values.show(call.result)}"
        return f"{call.name} {values.show(call.args)}{result}"

    return "\n".join(map(line, calls)) or "none"


def _state_change(before: Any, after: Any) -> str:
    found = list(islice(changes(before, after), MOST_CHANGES + 1))
    lines = [_change(change, before, after) for change in found[:MOST_CHANGES]]
    return "\n".join(lines + ["[more changes are left out]"] * (len(found) > len(lines))) or "none"


def _change(change: Change, before: Any, after: Any) -> str:
    def at(world: Any) -> str:
        return values.show(reduce(_step, change.steps, world))

    old = "(absent)" if change.kind == "added" else at(before)
    new = "(absent)" if change.kind == "removed" else at(after)
    return f"{dotted(change.steps) or 'the whole world'}: {old} → {new}"


def _step(value: Any, step: str) -> Any:
    return value[int(step)] if isinstance(value, list) else value[step]
