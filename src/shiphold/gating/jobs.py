"""Turns wanted trials into jobs, in the order in which they are to start."""

import random
from collections.abc import Iterator

import numpy as np

from shiphold.gating.steering import Batch
from shiphold.records.marks import Mark
from shiphold.records.table import Table
from shiphold.runner.runner import Job
from shiphold.suite.schema.suite_file import Case


def jobs_of(batch: Batch, cases: list[Case], *, seed: int, max_attempts: int) -> Iterator[Job]:
    """Round by round, in a seeded order of cases, with the variants of a case side by side.

    Whatever drifts during a run then meets every variant alike.
    """
    attempts = range(1, max_attempts + 1)
    for trial, sides in sorted(batch.trials.items()):
        wanted = [(variant, flags.tolist()) for variant, flags in sides.items()]
        due = np.flatnonzero(np.logical_or.reduce(list(sides.values())))
        lots = np.frombuffer(random.Random(f"{seed}/{trial}").randbytes(8 * len(due)), "<u8")
        for case in due[lots.argsort()].tolist():
            for variant, flags in wanted:
                if flags[case]:
                    yield Job(variant, cases[case], trial, attempts)
            wanted.append(wanted.pop(0))  # no variant always goes first


def retries(table: Table, cases: list[Case], *, max_attempts: int, afresh: bool) -> list[Job]:
    """The unmeasured trials that have attempts left; with `afresh`, all get a new set."""
    jobs = []
    for variant, column in table.variants.items():
        gaps = column.trials[column.trials["mark"] == Mark.UNMEASURED]
        for case, trial, used in gaps[["case", "trial", "attempt"]].tolist():
            last = used + max_attempts if afresh else max_attempts
            if used < last:
                jobs.append(Job(variant, cases[case], trial, range(used + 1, last + 1)))
    return sorted(jobs, key=lambda job: (job.trial, str(job.case.id)))
