"""What became of each trial, in the two shapes that scoring needs: in order, and counted."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Manifest
from shiphold.stats.types import Counts, Flags

FIRST_RERUN = 1_000_000
"""Reruns of suspect cases are numbered from here, apart from the trials of the rounds."""
FIRST_SCREEN = 2_000_000
"""And from here, the baseline trials that only decide which cases are flaky."""

Marks = NDArray[np.int8]


def counted_rounds(trials: Counts, cases: int, least: int) -> int:
    """From the number of each of a variant's trials: the first number that is a rerun's.

    Beyond the `least` rounds, a round counts once every case has run it. The cases that ran it
    sooner were chosen for their results, so those trials stay out of every rate until then.
    """
    sizes = np.bincount(trials[trials < FIRST_RERUN])
    return max(least, int(np.logical_and.accumulate(sizes == cases).sum()))


def in_rounds(attempts: Iterable[Attempt], run: Manifest) -> list[Attempt]:
    """A run's attempts, less its reruns. Of each variant, give all or none."""
    attempts, trials = list(attempts), defaultdict[str, list[int]](list)
    for variant, _, trial in {(a.variant, a.case, a.trial) for a in attempts}:
        trials[variant].append(trial)
    cases, least = len(run.conditions.cases), run.repeats.min
    rounds = {name: counted_rounds(np.array(each), cases, least) for name, each in trials.items()}
    return [a for a in attempts if a.trial < rounds[a.variant]]


class Mark(IntEnum):
    """Marks up to `UNFINISHED` tell whether the trial succeeded. Later ones leave it unknown."""

    PASSED = 0
    FAILED = 1
    FAILED_AND_ERRED = 2
    UNFINISHED = 3
    ERRED = 4
    UNMEASURED = 5
    NOT_RUN = 6


class Tally(Struct, frozen=True):
    """For each case, how many of one variant's trials got each mark."""

    counts: Counts

    @classmethod
    def of(cls, cases: Counts, marks: Marks, size: int) -> Self:
        cells = (cases * len(Mark) + marks).ravel()
        return cls(np.bincount(cells, minlength=size * len(Mark)).reshape(size, len(Mark)))

    @classmethod
    def of_rows(cls, marks: Marks) -> Self:
        return cls.of(np.arange(len(marks))[:, None], marks, len(marks))

    def __getitem__(self, cases: Flags | Counts) -> "Tally":
        return Tally(self.counts[cases])

    def only(self, kept: Flags) -> "Tally":
        """The same cases, with no trials in those that are not kept."""
        return Tally(self.counts * kept[:, None])

    def total(self, *marks: Mark) -> int:
        return int(self.counts[:, marks].sum())

    def cases_with(self, *marks: Mark) -> Flags:
        return np.asarray(self.counts[:, marks].any(axis=1))

    def _up_to(self, mark: Mark) -> Counts:
        return np.asarray(self.counts[:, : mark + 1].sum(axis=1))

    @property
    def passed(self) -> Counts:
        return self.counts[:, Mark.PASSED]

    @property
    def graded(self) -> Counts:
        """Trials that finished, and passed or failed."""
        return self._up_to(Mark.FAILED_AND_ERRED)

    @property
    def known(self) -> Counts:
        """Trials known to have succeeded or not."""
        return self._up_to(Mark.UNFINISHED)

    @property
    def measured(self) -> Counts:
        """Trials on which the agent had its chance, whether or not the checks worked."""
        return self._up_to(Mark.ERRED)

    @property
    def tried(self) -> Counts:
        return self._up_to(Mark.UNMEASURED)

    @property
    def finished(self) -> int:
        return self.total(Mark.PASSED, Mark.FAILED, Mark.FAILED_AND_ERRED, Mark.ERRED)

    @property
    def check_errors(self) -> int:
        return self.total(Mark.FAILED_AND_ERRED, Mark.ERRED)


class Grid(Struct, frozen=True):
    """One variant's marks: a row for each case, and a column for each round or rerun."""

    rounds: Marks
    reruns: Marks
    screens: Marks

    def column(self, trial: int) -> Marks:
        """Each case's mark under this trial number."""
        parts = {FIRST_SCREEN: self.screens, FIRST_RERUN: self.reruns, 0: self.rounds}
        first = next(first for first in parts if trial >= first)
        if trial - first < parts[first].shape[1]:
            return parts[first][:, trial - first]
        return np.full(len(self.rounds), Mark.NOT_RUN, np.int8)
