"""What drafting takes from a trace: what was asked, what was done, and how it went."""

import re
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.exchange import ToolCall, Turn
from shiphold.records.evidence.imports import Import
from shiphold.records.traffic.fakes import is_failure
from shiphold.records.traffic.trace import Message, RecordedCall, Trace

_VERDICT = re.compile(
    r"(?i)(user[ _-]?|task[ _-]?|is[ _-]?)?(score|reward|success|pass(ed)?|correct(ness)?|accuracy"
    r"|resolved|feedback|thumbs|rating|csat|status|outcome)"
)
"""Names under which more is better. Any other, such as `toxicity`, may run the other way."""
_BAD = frozenset({"false", "fail", "failed", "failure", "error", "no", "negative", "down", "bad"})


class Conversation(Struct, frozen=True, kw_only=True):
    trace_id: str
    source: str | None = None
    import_hash: str | None = None
    task: str | None = None
    category: str | None = None
    input: Any
    followups: tuple[Any, ...] = ()
    turns: tuple[Turn, ...]
    models: tuple[str, ...] = ()
    error: str | None = None
    expected: Any = None
    expected_calls: tuple[ToolCall, ...] | None = None
    has_failed: bool = False

    @property
    def calls(self) -> list[ToolCall]:
        return [call for turn in self.turns for call in turn.tool_calls or ()]

    @property
    def output(self) -> Any:
        return next((turn.output for turn in reversed(self.turns) if turn.output), None)

    @property
    def has_expectation(self) -> bool:
        return self.expected is not None or self.expected_calls is not None

    @property
    def flaw(self) -> str | None:
        """Why no case can be modelled on it."""
        if self.input is None:
            return "no_request"
        if self.has_expectation:
            return None
        if self.has_failed:
            return "failed"
        return None if self.calls or self.output is not None else "no_answer"

    @property
    def key(self) -> str:
        """What the conversations of one task share."""
        return values.fingerprint(self.task or [self.input, self.followups])


def conversation_of(entry: Import, trace: Trace, tops: dict[str, float]) -> Conversation:
    """`tops` has the highest value of each score so far, from which its scale is told."""
    turns = _turns(trace)
    asked = [turn.input for turn in turns if turn.input] if trace.input is None else [trace.input]
    expected = trace.expected_calls
    return Conversation(
        trace_id=trace.id,
        source=entry.source,
        import_hash=entry.hash,
        task=None if trace.history else trace.task,  # A later step is no other try at the task.
        category=trace.category,
        input=opening(trace.history if trace.input is None else (), asked[0]) if asked else None,
        followups=tuple(asked[1:]),
        turns=tuple(turns),
        models=trace.models,
        error=trace.error,
        expected=None if trace.expected in ("", {}) else trace.expected,
        expected_calls=None if expected is None else tuple(map(_call, expected)),
        has_failed=_scored_badly(trace, tops) or _marked_bad(trace) or trace.error is not None,
    )


def opening(history: tuple[Message, ...], said: Any) -> Any:
    """With earlier turns, it has the form that a model agent takes as a script."""
    earlier = [{"role": each.role, "content": each.text} for each in history if each.text]
    last = {"role": "user", "content": values.as_text(said)}
    return {"messages": [*earlier, last]} if earlier else said


def _turns(trace: Trace) -> list[Turn]:
    """Less a greeting before the user spoke, and a goodbye that got no answer."""
    turns = trace.turns(_call)
    while turns[1:] and not (turns[-1].output or turns[-1].tool_calls):
        turns.pop()
    if turns[1:] and not (turns[0].input or turns[0].tool_calls):
        del turns[0]
    if trace.output is not None:
        last = turns.pop() if turns else Turn(None, None, ())
        turns.append(Turn(last.input, trace.output, last.tool_calls))
    return turns


def _call(call: RecordedCall) -> ToolCall:
    is_plain = call.error is None or is_failure(call.result)
    return ToolCall(call.name, call.args, call.result if is_plain else {"error": call.error})


def _scored_badly(trace: Trace, tops: dict[str, float]) -> bool:
    if not trace.scores:
        return False
    scores = {name: score for name, score in trace.scores.items() if _VERDICT.fullmatch(name)}
    tops.update({name: max(score, tops.get(name, 1)) for name, score in scores.items()})
    return any(score <= tops[name] / 2 for name, score in scores.items())


def _marked_bad(trace: Trace) -> bool:
    marks = (mark for name, mark in trace.metadata.items() if _VERDICT.fullmatch(name))
    return any(str(mark).lower() in {*_BAD, "0", "0.0", "-1"} for mark in marks)
