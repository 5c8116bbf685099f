"""Grades attempts again from their stored outputs, without calling the agent."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import TypeVar

from shiphold.checks.grader import Grader, Grading
from shiphold.checks.trial import Trial
from shiphold.records.attempt import Attempt, Grade, Transcript
from shiphold.records.writer import RunWriter
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.loaded import Suite

T = TypeVar("T")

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

    async def grade(stored: tuple[Attempt, Transcript]) -> None:
        a, t = stored
        trial = Trial(cases[a.case], t.output, t.tool_calls, t.history, t.before, t.after)
        found = await grader.grade(trial, watchdog)
        if a.grading == grading:
            found = _as_retry(a, found)
        key, scores = (a.variant, a.case, a.trial, a.attempt), grader.scores(found, a.claimed)
        writer.add_grade(Grade(*key, grading, found.passed, found.checks, scores), found.detail)

    stored = writer.folder.transcripts(attempts, writer.secrets)
    await grade_each(stored, grade, suite.settings.concurrency)
    writer.flush()


def _as_retry(earlier: Attempt, found: Grading) -> Grading:
    """Only a check that erred gets a second chance, at its verdict and at its scores."""
    stand = {name: was for name, was in (earlier.checks or {}).items() if was != "error"}
    checks = {**found.checks, **stand}
    passed = False if "fail" in checks.values() else None if "error" in checks.values() else True
    given = {n: x for n, x in (earlier.scores or {}).items() if earlier.claimed.get(n) != x}
    return Grading(passed, checks, found.detail, {**(found.scores or {}), **given})


async def grade_each(
    queue: Iterator[T], grade: Callable[[T], Awaitable[None]], at_once: int
) -> None:
    async def work() -> None:
        for done, item in enumerate(queue, 1):
            await grade(item)
            if done % _YIELD_EVERY == 0:  # built-in checks never wait, and Ctrl-C must be heard
                await asyncio.sleep(0)

    async with asyncio.TaskGroup() as workers:
        for _ in range(at_once):
            workers.create_task(work())
