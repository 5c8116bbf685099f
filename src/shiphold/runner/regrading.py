"""Grades attempts again from their stored outputs, without calling the agent."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from shiphold.checks.grader import Grader, Grading
from shiphold.checks.trial import Trial
from shiphold.records.attempt import Attempt, CheckVerdict, Grade, Judged, Transcript, key_of
from shiphold.records.manifest import Manifest
from shiphold.records.writer import RunWriter
from shiphold.runner.budget import Budget
from shiphold.runner.rig import Rig
from shiphold.sandbox.loop import for_each
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.loaded import Suite


async def retry_checks(run: Manifest, rig: Rig, writer: RunWriter, watchdog: Watchdog) -> None:
    """Give the checks that erred another try, within what is left of the run's cost cap."""
    attempts = writer.folder.attempts(run)
    if erred := [a for a in attempts if a.checks and "error" in a.checks.values()]:
        budget = Budget(run.caps, writer.folder.table(run), run.repeated_attempts)
        rig.grader.panel.purse.cap = budget.left
        await grade_again(
            erred, run.grading, suite=rig.suite, grader=rig.grader, writer=writer, watchdog=watchdog
        )


async def grade_again(
    attempts: Iterable[Attempt],
    grading: int,
    *,
    suite: Suite,
    grader: Grader,
    writer: RunWriter,
    watchdog: Watchdog,
) -> None:
    """Append a grade for each attempt under `grading`, which may be the attempt's own."""
    cases = {case.id: case for case in suite.cases}

    async def grade(stored: tuple[Attempt, Transcript]) -> None:
        a, t = stored
        trial = Trial.of(cases[a.case], t)
        if a.grading == grading:
            settled = _standing(a).keys() & (a.judged or {})
            found = _as_retry(a, await grader.grade(trial, watchdog, settled))
        else:
            found = await grader.grade(trial, watchdog)
        scores = grader.scores(found, a.claimed)
        judged = _with_earlier_spend(found.judged or {}, a, carry=a.grading == grading)
        line = Grade(*key_of(a), grading, found.passed, found.checks, scores, judged or None)
        writer.add_grade(line, found.detail)

    stored = writer.folder.transcripts(attempts, writer.secrets)
    try:
        await for_each(stored, grade, suite.settings.concurrency)
    finally:
        await grader.panel.close()
    writer.flush()


def _as_retry(earlier: Attempt, found: Grading) -> Grading:
    """Only a check that erred gets a second chance, at its verdict and at its scores."""
    checks = {**found.checks, **_standing(earlier)}
    passed = False if "fail" in checks.values() else None if "error" in checks.values() else True
    given = {n: x for n, x in (earlier.scores or {}).items() if earlier.claimed.get(n) != x}
    return Grading(passed, checks, found.detail, {**(found.scores or {}), **given}, found.judged)


def _standing(attempt: Attempt) -> dict[str, CheckVerdict]:
    return {name: was for name, was in (attempt.checks or {}).items() if was != "error"}


def _with_earlier_spend(
    judged: Mapping[str, Judged], earlier: Attempt, *, carry: bool
) -> dict[str, Judged]:
    """A grade takes its attempt's place, and what the run has paid stays paid."""
    before = earlier.judged or {}
    now = {name: _plus(each, before.get(name)) for name, each in judged.items()}
    return {**before, **now} if carry else now


def _plus(now: Judged, before: Judged | None) -> Judged:
    if before is None:
        return now
    cost = (
        None if now.cost_usd is None or before.cost_usd is None else now.cost_usd + before.cost_usd
    )
    return replace(now, calls=now.calls + before.calls, cost_usd=cost)
