"""What the grader needs from any kind of check."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from shiphold import values
from shiphold.checks.scorebook import Scorebook, Scores
from shiphold.checks.trial import Trial
from shiphold.judges.panel import Panel
from shiphold.records.attempt import Judged
from shiphold.sandbox.watchdog import TimedOut, Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.suite_file import Settings
from shiphold.wording import clip

MATCH_SECONDS = 10.0


class Fault(Struct, frozen=True):
    """Why a check did not pass.

    `missing` is a failure that `not` leaves standing: the part to test was not there.
    """

    reason: str
    kind: Literal["fail", "missing", "error"] = "fail"


Finding = Fault | None
"""None is a pass."""


class Scored(Struct, frozen=True):
    """A finding that comes with scores, or with what a judge made of the trial."""

    finding: Finding
    scores: Scores
    judged: Judged | None = None


class Context(Struct, frozen=True):
    """What a check is built with, besides what the user wrote for it."""

    workspace: Workspace
    settings: Settings
    build: Callable[[Check], "Tester"]
    scorebook: Scorebook
    panel: Panel


class Tester:
    """One check, ready to run.

    A kind is built as `Kind(spec, context)`, which raises ValueError with a sentence for the
    user when the check cannot work.
    """

    files: Sequence[Path] = ()
    """The files whose contents decide a pass."""

    def test(self, trial: Trial, watchdog: Watchdog) -> Finding | Awaitable[Finding | Scored]:
        """Most kinds answer at once, because a coroutine would cost more than their work."""
        raise NotImplementedError

    def evidence(self, trial: Trial) -> str:
        """What this check looks at, for the message of a `not` around it."""
        return values.show(trial.output)


async def consult(tester: Tester, trial: Trial, watchdog: Watchdog) -> Finding:
    """The finding of any kind of check, without its scores."""
    found = tester.test(trial, watchdog)
    answer = found if found is None or isinstance(found, Fault) else await found
    return answer.finding if isinstance(answer, Scored) else answer


async def limited(match: Callable[[], Finding], watchdog: Watchdog, timeout: float) -> Finding:
    """Run a pattern that may backtrack for ever. It holds up every trial, so its limit is short."""

    async def run() -> Finding:
        return match()

    seconds = min(timeout, MATCH_SECONDS)
    try:
        return await watchdog.within(seconds, run())
    except TimedOut:
        return Fault(f"matching took over {seconds:g} s. Simplify the pattern", "error")


def brief(expected: object) -> str:
    """What was expected, kept short. What came is never cut: that could split a secret."""
    return clip(values.show(expected), 200)
