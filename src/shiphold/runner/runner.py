"""Runs trials side by side, and retries those that could not be measured."""

import asyncio
from collections.abc import Iterable, Iterator

from msgspec import Struct

from shiphold.exchange import UNMEASURED
from shiphold.llm.pace import backoff
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Manifest, Stop
from shiphold.records.table import Table
from shiphold.runner.attempt import AttemptLost, Maker
from shiphold.runner.budget import Budget
from shiphold.runner.hooks import HookFailed
from shiphold.runner.rig import Rig
from shiphold.runner.streaks import Streaks
from shiphold.suite.schema.suite_file import Case


class Job(Struct, frozen=True, gc=False):
    """A trial to run, with the numbers of the attempts that it may take."""

    variant: str
    case: Case
    trial: int
    attempts: range
    is_rerun: bool
    """Whether it is run because its case was seen to fail."""


class Runner:
    """Runs jobs until they are done or `stop` is set. Attempts in flight are then let end."""

    def __init__(
        self, rig: Rig, attempts: Maker, table: Table, manifest: Manifest, *, patient: bool = False
    ) -> None:
        settings = rig.suite.settings
        self.rig = rig
        self.budget = Budget(manifest.caps, table, manifest.repeated_attempts)
        self.stop: Stop | None = None
        self.trials_planned = self.trials_ended = 0
        self._entrants = rig.entrants
        self._table = table
        self._paces = rig.paces()
        self._attempts = attempts
        self._workers = 1 if settings.shared_world else settings.concurrency
        self._streaks = Streaks(settings.stop_after, patient=patient)
        self._grader = rig.grader

    async def run(self, jobs: Iterable[Job], size: int) -> None:
        """Run `size` jobs, starting them in order."""
        if size and not self.trials_planned:
            await self._set_up()
        self.trials_planned += size
        queue = iter(jobs)
        async with asyncio.TaskGroup() as workers:
            for _ in range(min(size, self._workers)):
                workers.create_task(self._work(queue))

    async def _set_up(self) -> None:
        self._halt(self._streaks.before(self._grader.judge_checks))
        try:
            await self._attempts.set_up()
        except HookFailed as error:
            self.stop = Stop(error.code, str(error))

    async def _work(self, queue: Iterator[Job]) -> None:
        streaks = self._streaks
        while self.stop is None and (job := next(queue, None)):
            places = streaks.start(job.variant, self._grader.judges_for(job.case))
            attempt = await self._trial(job)
            self.trials_ended += 1
            if attempt is not None and not attempt.passed:
                self._halt(streaks.note(attempt, places, job.is_rerun))

    async def _trial(self, job: Job) -> Attempt | None:
        """The trial's last attempt, or None if the run stopped before that."""
        entrant = self._entrants[job.variant]
        pace, budget = self._paces[job.variant], self.budget
        number = job.attempts.start
        while self.stop is None:
            if (pace.in_force or budget.is_capped) and not await self._take_turn(job.variant):
                break
            budget.calls += 1
            try:
                attempt = await self._attempts.make(entrant, job.case, job.trial, number)
            except AttemptLost as lost:
                budget.write_off(job.variant, was_sent=lost.was_sent)
                self._halt(lost.stop)
                continue
            self._table.add(attempt)
            if stop := budget.settle(attempt):
                self._halt(stop)
            if attempt.outcome not in UNMEASURED or (number := number + 1) not in job.attempts:
                return attempt
            await asyncio.sleep(backoff(number - job.attempts.start))
        return None

    async def _take_turn(self, variant: str) -> bool:
        """Wait until the attempt may start, and say whether it still should.

        The pace comes last, or attempts that the budget held back would all start at once.
        """
        budget, pace = self.budget, self._paces[variant]
        if budget.is_capped and (cap := await budget.admit(variant)):
            self._halt(cap)
            return False
        if pace.in_force:
            await pace.wait(unless=lambda: self._has_broken_off)
        if budget.is_capped and self._has_broken_off:
            budget.release(variant)
        return not self._has_broken_off

    @property
    def _has_broken_off(self) -> bool:
        """A cap is no such stop: the attempts that it has admitted are within it."""
        return self.stop is not None and not self.stop.planned

    def _halt(self, stop: Stop | None) -> None:
        if stop is not None and not self._has_broken_off:
            self.stop = stop
