"""Grades attempts again from their stored outputs, without calling the agent."""

import asyncio
from collections.abc import Iterable, Iterator

from shiphold.checks.grader import Grader
from shiphold.checks.trial import Trial
from shiphold.records.attempt import Attempt, Grade, Transcript
from shiphold.records.writer import RunWriter
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.loaded import Suite

_YIELD_EVERY = 256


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

    async def work(queue: Iterator[tuple[Attempt, Transcript]]) -> None:
        for done, (a, t) in enumerate(queue, 1):
            trial = Trial(cases[a.case], t.output, t.tool_calls, t.history, t.before, t.after)
            found = await grader.grade(trial, watchdog)
            checks = dict(found.checks)
            if a.grading == grading:  # only a check that erred gets a second chance
                checks |= {name: was for name, was in (a.checks or {}).items() if was != "error"}
            verdicts = checks.values()
            passed = False if "fail" in verdicts else None if "error" in verdicts else True
            grade = Grade(a.variant, a.case, a.trial, a.attempt, grading, passed, checks)
            writer.add_grade(grade, found.detail)
            if done % _YIELD_EVERY == 0:  # built-in checks never wait, and Ctrl-C must be heard
                await asyncio.sleep(0)

    queue = writer.folder.transcripts(attempts, writer.secrets)
    async with asyncio.TaskGroup() as workers:
        for _ in range(suite.settings.concurrency):
            workers.create_task(work(queue))
    writer.flush()
