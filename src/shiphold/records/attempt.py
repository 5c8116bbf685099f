"""The lines of a run's logs."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from shiphold.exchange import Outcome, ToolCall, Turn

CheckVerdict = Literal["pass", "fail", "error"]


class Judged(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a judge made of an attempt."""

    score: float | None
    """From 0 to 1, where higher is nearer a pass. None when the judge erred."""
    model: str | None = None
    """The model that answered."""
    calls: int = 0
    """The calls that this attempt paid for. 0 when the cache answered."""
    cost_usd: float | None = None


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A line of `outcomes.jsonl`, or a row of a results file. It holds no agent text."""

    variant: str
    case: str
    trial: int
    attempt: int
    outcome: Outcome
    passed: bool | None
    """None when the attempt is not `ok`, or when a check erred and none failed."""
    checks: Mapping[str, CheckVerdict] | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    tokens_input: int | None = None
    tokens_cached: int | None = None
    tokens_output: int | None = None
    tool_calls: int | None = None
    scores: Mapping[str, float] | None = None
    """Those of the checks, and those of the agent under other names."""
    agent_scores: Mapping[str, float] | None = None
    """What the agent itself reported, where that is not `scores`. No metric reads it."""
    judged: Mapping[str, Judged] | None = None
    """By the name of the judge's check."""
    simulator_calls: int = 0
    simulator_cost_usd: float | None = None
    model_ids: Sequence[str] | None = None
    trace_id: str | None = None
    grading: int = 0
    """Which of the manifest's gradings `passed` and `checks` belong to."""
    stored: bool = False
    """Whether this is a baseline trial that an earlier run made and paid for."""
    raw: int | None = None
    """Where this attempt's line starts in `raw/transcripts.jsonl`."""

    @property
    def claimed(self) -> Mapping[str, float]:
        """The scores that the agent itself reported."""
        return (self.scores or {}) if self.agent_scores is None else self.agent_scores


class Grade(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of `grades.jsonl`: an attempt graded again from its transcript."""

    variant: str
    case: str
    trial: int
    attempt: int
    grading: int
    passed: bool | None
    checks: Mapping[str, CheckVerdict]
    scores: Mapping[str, float] | None = None
    judged: Mapping[str, Judged] | None = None


class Transcript(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line of `raw/transcripts.jsonl`: what the agent said and did in one attempt."""

    variant: str
    case: str
    trial: int
    attempt: int
    output: Any
    tool_calls: Sequence[ToolCall] | None = None
    history: Sequence[Turn] = ()
    before: Any = None
    after: Any = None
    last_input: str | None = None
    """What `output` answers, if a simulated user said it."""
    secrets: Mapping[str, str] | None = None
    """A short hash of each secret that was taken out, so that no other value is put back."""


class Failure(Struct, frozen=True, gc=False):
    """A line of `raw/failures.jsonl`: why an attempt did not pass."""

    variant: str
    case: str
    trial: int
    attempt: int
    grading: int | None
    """None when the attempt was not `ok`, which no grading changes."""
    detail: str


def key_of(line: Attempt | Grade | Transcript) -> tuple[str, str, int, int]:
    """What ties together the lines of one attempt."""
    return line.variant, line.case, line.trial, line.attempt
