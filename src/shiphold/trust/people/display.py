"""What a person is shown of a trial: what the agent was given, and what it said and did."""

from typing import Any

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.checks.judge import parts_of
from shiphold.checks.trial import Trial
from shiphold.exchange import ToolCall
from shiphold.records.evidence.labels import KeptTrial
from shiphold.trust.people.review import Review

MAX_SHOWN = 200_000


class Text(Struct, frozen=True):
    """A value as text, since a browser would round large numbers and reorder keys."""

    text: str
    is_json: bool
    cut: int = 0
    """The characters that were left off the end."""


class Part(Struct, frozen=True):
    """Something to read, and the role that it has in the trial."""

    role: str
    fields: list[tuple[str | None, Text]]
    title: str | None = None


class Shown(Struct, frozen=True, kw_only=True):
    """It names no case, check, verdict, variant or expectation."""

    trial: str
    category: str | None
    rules: list[str]
    parts: list[Part]


def show(review: Review, kept: KeptTrial) -> Shown:
    t = kept.transcript
    case = review.cases[t.case]
    parts = [] if case.state is None else [part("state", review.secrets.scrub(case.state))]
    calls = list(t.tool_calls or ())
    for turn in t.history:
        own = turn.tool_calls or ()
        parts += [part("input", turn.input), *map(_call, own), part("output", turn.output)]
        del calls[: len(own)]
    trial = Trial.of(case, t)
    asked = review.secrets.scrub(trial.last_input)
    parts += [part("input", asked), *map(_call, calls), part("output", t.output)]
    if (changes := parts_of(trial).state_change) is not None:
        parts += [_change(change) for change in changes] or [Part("unchanged", [])]
    rules = [rule.text for rule in review.rules_for(t.case)]
    return Shown(trial=kept.id, category=case.category, rules=rules, parts=parts)


def part(role: str, value: Any) -> Part:
    """The keys of a mapping become fields, so that a long text in one reads as text."""
    named = value.items() if isinstance(value, dict) and value else [(None, value)]
    return Part(role, [(name, text_of(item)) for name, item in named])


def text_of(value: Any) -> Text:
    if isinstance(value, str):
        text = value
    elif len(text := values.show(value)) > 72:
        text = msgspec.json.format(text, indent=2)
    return Text(text[:MAX_SHOWN], not isinstance(value, str), max(0, len(text) - MAX_SHOWN))


def _call(call: ToolCall) -> Part:
    result = [] if call.result is None else [("result", text_of(call.result))]
    return Part("tool", [("arguments", text_of(call.args)), *result], call.name)


def _change(change: dict[str, Any]) -> Part:
    sides = [side for side in ("before", "after") if side in change]
    return Part(change["change"], [(side, text_of(change[side])) for side in sides], change["path"])
