"""From what an agent answered to the graded line that records it."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from shiphold.checks.grader import Grader, Grading
from shiphold.checks.trial import Trial
from shiphold.exchange import Outcome, Reply, Request, Turn
from shiphold.records.attempt import Attempt, Transcript
from shiphold.runner.replies import NO_USAGE
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.suite_file import Case


class Exchange(Struct):
    """What has come of an attempt so far. It outlives a hook that fails."""

    reply: Reply = Reply()
    history: Sequence[Turn] = ()
    seconds: float | None = None
    before: Any = None
    after: Any = None
    last_input: str | None = None
    simulator_calls: int = 0
    simulator_cost_usd: float | None = None

    def fail(self, outcome: Outcome, error: str) -> None:
        """What the agent said and spent is kept."""
        self.reply = replace(self.reply, outcome=outcome, error=error)

    def pay_simulator(self, calls: int, cost: float | None) -> None:
        """A total is known only where all its parts are."""
        so_far = self.simulator_cost_usd if self.simulator_calls else 0.0
        self.simulator_cost_usd = None if so_far is None or cost is None else so_far + cost
        self.simulator_calls += calls


class Writer(Protocol):
    """A run's writer, or what stands for it on a cluster's worker."""

    def add_transcript(self, transcript: Transcript) -> int: ...

    def add_attempt(self, attempt: Attempt, detail: str | None) -> Attempt: ...


class Recorder:
    def __init__(self, grader: Grader, writer: Writer, watchdog: Watchdog, grading: int) -> None:
        self._grader = grader
        self._writer = writer
        self._watchdog = watchdog
        self._grading = grading

    async def record(self, case: Case, request: Request, exchange: Exchange) -> Attempt:
        reply, usage = exchange.reply, exchange.reply.usage or NO_USAGE
        transcript = Transcript(
            request.variant,
            request.case,
            request.trial,
            request.attempt,
            reply.output,
            reply.tool_calls,
            exchange.history,
            exchange.before,
            exchange.after,
            exchange.last_input,
        )
        raw = self._writer.add_transcript(transcript)
        if reply.outcome is Outcome.OK:
            grading = await self._grader.grade(Trial.of(case, transcript), self._watchdog)
        else:
            reason = "a holdout case" if case.holdout else reply.error or "no reason given"
            grading = Grading(None, {}, f"{reply.outcome}: {reason}")
        claimed, scores = reply.scores, grading.scores
        if claimed:
            scores = self._grader.scores(grading, claimed)
        attempt = Attempt(
            variant=request.variant,
            case=request.case,
            trial=request.trial,
            attempt=request.attempt,
            outcome=reply.outcome,
            passed=grading.passed,
            checks=grading.checks or None,
            latency_ms=None if exchange.seconds is None else int(exchange.seconds * 1e6) / 1000,
            cost_usd=usage.cost_usd,
            tokens_input=usage.tokens_input,
            tokens_cached=usage.tokens_cached,
            tokens_output=usage.tokens_output,
            tool_calls=None if reply.tool_calls is None else len(reply.tool_calls),
            scores=scores,
            agent_scores=None if scores == claimed else claimed or {},
            judged=grading.judged,
            simulator_calls=exchange.simulator_calls,
            simulator_cost_usd=exchange.simulator_cost_usd,
            model_ids=reply.model_ids,
            trace_id=reply.trace_id,
            grading=self._grading,
            raw=raw,
        )
        return self._writer.add_attempt(attempt, grading.detail)
