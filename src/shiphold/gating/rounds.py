"""The rounds of a run: asks steering for the next trials, and has them run in a seeded order."""

from collections.abc import Iterator

import numpy as np

from shiphold.gating import steering
from shiphold.gating.stored.trials import StoredTrials
from shiphold.records.manifest import Stop
from shiphold.records.marks import FIRST_RERUN, Mark
from shiphold.runner.runner import Job, Runner
from shiphold.scorecard.subject import FINISHED, Subject
from shiphold.stats.sampling import shuffled
from shiphold.suite.loaded import Suite


class Rounds:
    def __init__(self, suite: Suite, subject: Subject, runner: Runner, store: StoredTrials) -> None:
        by_id = {case.id: case for case in suite.cases}
        self._cases = [by_id[case] for case in subject.ids]
        self._max_attempts = suite.settings.max_attempts
        self._subject = subject
        self._runner = runner
        self._store = store

    async def play(self, retry_errors: bool) -> Stop:
        """Until steering wants no more, or the runner stops."""
        runner, retries = self._runner, self._retries(afresh=retry_errors)
        await runner.run(retries, len(retries))
        await self._run(*self._store.split(steering.first_batch(self._subject)))
        cap = None
        while runner.stop is None and (batch := self._next_batch(rounds=cap is None)):
            stored, fresh = self._store.split(batch)
            # Part of a round would not count, so a cap ends the rounds before one that it cuts.
            if cap is None and (cap := runner.budget.refuses(len(fresh))):
                continue
            await self._run(stored, fresh)
        return runner.stop or cap or FINISHED

    def _next_batch(self, *, rounds: bool) -> steering.Batch:
        """When the cases that ran ahead have no stored trials left, the rest still have theirs."""
        batch = steering.next_batch(self._subject, rounds=rounds)
        if batch.ahead and self._store.shortage(self._store.split(batch)[0]):
            return steering.next_batch(self._subject, rounds=rounds, ahead=False)
        return batch

    async def _run(self, stored: steering.Batch, fresh: steering.Batch) -> None:
        if shortage := self._store.shortage(stored):
            self._runner.stop = self._runner.stop or shortage
            return
        self._subject.table.extend(self._store.adopt(stored))
        await self._runner.run(self._jobs(fresh), len(fresh))

    def _jobs(self, batch: steering.Batch) -> Iterator[Job]:
        """Round by round, in a seeded order of cases, with the variants of a case side by side.

        Whatever drifts during a run then meets every variant alike.
        """
        cases, seed = self._cases, self._subject.policy.seed
        attempts = range(1, self._max_attempts + 1)
        for trial, sides in sorted(batch.trials.items()):
            is_rerun = trial >= FIRST_RERUN or trial in batch.ahead
            wanted = [(variant, flags.tolist()) for variant, flags in sides.items()]
            due = np.flatnonzero(np.logical_or.reduce(list(sides.values())))
            for case in due[shuffled(len(due), f"{seed}/{trial}")].tolist():
                for variant, flags in wanted:
                    if flags[case]:
                        yield Job(variant, cases[case], trial, attempts, is_rerun)
                wanted.append(wanted.pop(0))  # no variant always goes first

    def _retries(self, *, afresh: bool) -> list[Job]:
        """The unmeasured trials that have attempts left. With `afresh`, all get a new set."""
        jobs = []
        for variant, column in self._subject.table.variants.items():
            gaps = column.trials.at(column.trials["mark"] == Mark.UNMEASURED)
            keys = np.stack([gaps["case"], gaps["trial"], gaps["attempt"]], axis=1)
            for case, trial, used in keys.tolist():
                if attempts := range(used + 1, (used if afresh else 0) + self._max_attempts + 1):
                    is_rerun = trial >= FIRST_RERUN
                    jobs.append(Job(variant, self._cases[case], trial, attempts, is_rerun))
        return sorted(jobs, key=lambda job: (job.trial, str(job.case.id)))
