"""The fingerprints of a trace, and the signs that its user was not served."""

import re
from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

from msgspec import Struct

from shiphold.records.traffic.trace import Trace

_WORD = re.compile(r"\w+")
_MOST_LETTERS, _FEWEST_WORDS, _BITS, _ALIKE = 1200, 3, 1024, 0.6
_ASKS_AGAIN = re.compile(
    r"\b(i (already|just) (asked|said|told)|as i (said|asked)|(did ?n.?t|did not|haven.?t) answer"
    r"|try again|for the (second|third|last) time)"
)
_CORRECTS = re.compile(
    r"\b(that.?s|that is|this is|it.?s|you.?re|you are) "
    r"(wrong|incorrect|mistaken|not (right|correct|true|it))\b"
    r"|\bnot what i\b|\bi meant\b|\byou (misunderstood|got (it|that) wrong|made a mistake)"
    r"|\b(did ?n.?t|does ?n.?t|did not|does not) work\b|^\W*(wrong\b|no\W+i (said|asked))"
)


class Words(Struct, frozen=True, gc=False):
    """A user's message, in a size that can be kept for every trace."""

    bits: int
    """One for each word, by its hash."""
    asks_again: bool
    corrects: bool

    def repeats(self, earlier: "Words") -> bool:
        shared, either = (self.bits & earlier.bits), (self.bits | earlier.bits)
        enough = max(_FEWEST_WORDS, _ALIKE * either.bit_count())
        return self.asks_again or shared.bit_count() >= enough


class Reading(Struct, gc=False):
    """Shares and amounts are for one turn of the trace. An amount of 0 has no logarithm: None."""

    place: int
    lot: str
    session: str
    seconds: float
    category: str | None
    models: tuple[str, ...]
    can_be_judged: bool
    unanswered: float | None
    errors: float | None
    first_reply_ms: float | None
    tokens: float | None
    cost_usd: float | None
    tool_calls: float
    scores: dict[str, float]
    """Those that the application recorded, such as whether the answer was accepted."""
    said: tuple[Words, ...]
    before: Words | None
    """What the user said last before this trace."""

    def follow_ups(self) -> list[tuple[Words, Words]]:
        return list(pairwise([self.before, *self.said] if self.before else self.said))

    @property
    def re_asks(self) -> float | None:
        return self._share([later.repeats(earlier) for earlier, later in self.follow_ups()])

    @property
    def corrections(self) -> float | None:
        return self._share([later.corrects for _, later in self.follow_ups()])

    def _share(self, signs: list[bool]) -> float | None:
        return sum(signs) / len(self.said) if self.said else None


def reading_of(trace: Trace, place: int, seconds: float, lot: str) -> Reading:
    answers, usage = _answered(trace), trace.usage
    turns = max(1, len(answers))
    counts = (usage.tokens_input, usage.tokens_cached, usage.tokens_output)
    earlier = [message.text for message in trace.history if message.role == "user"]
    return Reading(
        place=place,
        lot=lot,
        session=trace.session or f"\0{place}",
        seconds=seconds,
        category=trace.category,
        models=trace.models,
        can_be_judged=bool(answers) and answers[-1],
        unanswered=answers.count(False) / turns if answers else None,
        errors=float(trace.error is not None) if trace.records_errors else None,
        first_reply_ms=trace.first_reply_ms or (turns == 1 and trace.latency_ms) or None,
        tokens=sum(filter(None, counts)) / turns or None,
        cost_usd=usage.cost_usd / turns if usage.cost_usd else None,
        tool_calls=sum(1 for _ in trace.calls()) / turns,
        scores=trace.scores,
        said=tuple(_words(m.text) for m in trace.messages if m.role == "user"),
        before=_words(earlier[-1]) if earlier else None,
    )


def join_sessions(readings: Sequence[Reading]) -> None:
    """A trace with no history of its own follows the one before it in its session."""
    last: dict[str, Words] = {}
    for reading in sorted(readings, key=lambda each: each.seconds):
        reading.before = reading.before or last.get(reading.session)
        if reading.said:
            last[reading.session] = reading.said[-1]


def _answered(trace: Trace) -> list[bool]:
    """For each request. A tool call answers one, unless the trace then failed."""
    turns = [turn for turn in trace.turns() if turn.input is not None or trace.input is not None]
    answers = [bool(turn.output or turn.tool_calls) for turn in turns]
    if trace.output is not None:
        return [*answers[:-1], True]
    if trace.error is not None:
        return [*answers[:-1], bool(turns and turns[-1].output)]
    return answers or [False] * (trace.input is not None)


def _words(text: str) -> Words:
    text = text[:_MOST_LETTERS].lower()
    bits = sum({1 << crc32(word.encode()) % _BITS for word in _WORD.findall(text)})
    opening = text[:500]
    return Words(bits, bool(_ASKS_AGAIN.search(opening)), bool(_CORRECTS.search(opening)))
