"""The trials of a case as a reader sees them: counters, each check, and what the agent did."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import Any

from shiphold import values
from shiphold.checks.matching import Change, changes, dotted
from shiphold.exchange import ToolCall
from shiphold.records.attempt import Attempt, Transcript
from shiphold.records.marks import FIRST_RERUN, Mark
from shiphold.records.table import mark_of
from shiphold.render.html.cases.model import Trial, Verdict
from shiphold.render.html.cases.texts import Texts, readable
from shiphold.render.tables import duration
from shiphold.wording import count, dollars

LETTERS = {
    Mark.PASSED: "p",
    Mark.FAILED: "f",
    Mark.FAILED_AND_ERRED: "f",
    Mark.UNFINISHED: "u",
    Mark.ERRED: "n",
    Mark.UNMEASURED: "n",
}
MOST_CHANGES = 100


def trial_of(
    number: int, attempt: Attempt, said: Transcript | None, why: str | None, texts: Texts
) -> Trial:
    letter, checks = LETTERS[mark_of(attempt, attempt.outcome)], attempt.checks or {}
    reasons = _by_check(why, [name for name, verdict in checks.items() if verdict != "pass"])
    return Trial(
        number=number,
        mark=letter.upper() if attempt.trial >= FIRST_RERUN else letter,
        outcome=attempt.outcome,
        counters=" · ".join(_counters(attempt)),
        checks=[
            Verdict(name, verdict, texts.add(reasons[name]) if name in reasons else None)
            for name, verdict in checks.items()
        ],
        why=texts.add(why) if why and not reasons else None,
        parts=texts.parts(_parts(attempt, said)) if said else [],
    )


def _by_check(why: str | None, faulted: list[str]) -> dict[str, str]:
    """A run keeps the checks' reasons as one text, which is split only where that is certain."""
    if why is None or not faulted:
        return {}
    reasons = why.split("; ") if len(faulted) > 1 else [why]
    is_certain = len(reasons) == len(faulted) and (len(faulted) == 1 or not why.endswith("…"))
    return dict(zip(faulted, reasons, strict=True)) if is_certain else {}


def _counters(a: Attempt) -> Iterator[str]:
    if a.latency_ms is not None:
        yield duration(a.latency_ms / 1000)
    if a.cost_usd is not None:
        yield dollars(a.cost_usd)
    tokens = {"in": a.tokens_input, "cached": a.tokens_cached, "out": a.tokens_output}
    yield from (f"{count(n, 'token')} {kind}" for kind, n in tokens.items() if n is not None)
    if a.tool_calls is not None:
        yield count(a.tool_calls, "tool call")
    if a.stored:
        yield "from an earlier run"


def _parts(attempt: Attempt, said: Transcript) -> dict[str, str | None]:
    turns = (f"{n}. {values.as_text(turn.output)}" for n, turn in enumerate(said.history, 1))
    scores = (f"{name}: {score:.4g}" for name, score in (attempt.scores or {}).items())
    return {
        "Earlier replies": "\n".join(turns) or None,
        "Output": None if said.output is None else readable(said.output),
        "Tool calls": None if said.tool_calls is None else _calls(said.tool_calls),
        "State change": None if said.after is None else _state_change(said.before, said.after),
        "Scores": "\n".join(scores) or None,
        "Trace": attempt.trace_id,
    }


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
