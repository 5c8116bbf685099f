"""The results of several versions of an agent, counted by case and by check."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from shiphold.records.attempt import Attempt
from shiphold.records.marks import Mark
from shiphold.records.packing import mark_of
from shiphold.records.results import CaseInfo
from shiphold.stats.rates import pass_rate
from shiphold.stats.types import Counts, Estimate, Flags, Floats


class Version:
    """All the trials of one build. One that the agent did not finish did not succeed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.sources: list[str] = []
        self.trials: Counter[str] = Counter()
        self.successes: Counter[str] = Counter()
        self.verdicts: Counter[tuple[str, tuple[str, ...], tuple[str, ...]]] = Counter()
        """How many trials had each case, checks that gave a verdict, and checks that failed."""

    def add(self, attempt: Attempt) -> None:
        if (mark := mark_of(attempt, attempt.outcome)) > Mark.UNFINISHED:
            return
        self.trials[attempt.case] += 1
        self.successes[attempt.case] += mark is Mark.PASSED
        if checks := attempt.checks:
            asked = tuple(name for name, verdict in checks.items() if verdict != "error")
            failed = tuple(name for name in asked if checks[name] == "fail")
            self.verdicts[attempt.case, asked, failed] += 1


class History(Struct, frozen=True):
    versions: Sequence[Version]
    """Oldest first."""
    cases: dict[str, CaseInfo]
    rewritten: Sequence[str] = ()
    """The cases whose trials count only since their input or checks last changed."""


class Scores(Struct, frozen=True):
    """A row for each version, and a column for each case that two or more were measured on."""

    ids: list[str]
    successes: Counts
    trials: Counts

    @classmethod
    def of(cls, history: History) -> Self:
        versions = history.versions
        ids = [case for case in history.cases if sum(case in v.trials for v in versions) > 1]
        successes = np.array([[v.successes[case] for case in ids] for v in versions], int)
        return cls(ids, successes, np.array([[v.trials[c] for c in ids] for v in versions], int))

    @property
    def rates(self) -> Floats:
        """NaN where a version was not measured."""
        return self.successes / np.where(self.trials, self.trials, np.nan)

    def shared(self, old: int, new: int) -> Flags:
        """The cases that both of these versions were measured on."""
        return np.asarray(self.trials[[old, new]].all(axis=0))

    def named(self, flags: Iterable[bool]) -> list[str]:
        return [case for case, flag in zip(self.ids, flags, strict=True) if flag]


class Firing(Struct, frozen=True):
    check: str
    trials: int
    fired: int
    alone: int
    """The trials that no other check failed."""
    rate: Estimate
    """The mean over its cases."""
    always_with: list[str]
    """The checks that failed every trial that this one did."""


class _Count:
    def __init__(self) -> None:
        self.trials: Counter[str] = Counter()
        self.fired: Counter[str] = Counter()
        self.beside: Counter[str] = Counter()
        self.alone = 0

    def add(self, check: str, case: str, failed: Sequence[str], trials: int) -> None:
        self.trials[case] += trials
        if check in failed:
            self.fired[case] += trials
            self.alone += trials * (len(failed) == 1)
            self.beside.update({other: trials for other in failed if other != check})

    def firing(self, check: str) -> Firing:
        fired, trials = np.array([(self.fired[case], n) for case, n in self.trials.items()]).T
        always = [other for other, times in self.beside.items() if times == fired.sum()]
        rate = pass_rate(fired, trials)
        return Firing(check, int(trials.sum()), int(fired.sum()), self.alone, rate, always)


def firings(versions: Sequence[Version]) -> list[Firing]:
    """Those that fire most come first."""
    counts: dict[str, _Count] = defaultdict(_Count)
    for version in versions:
        for (case, asked, failed), trials in version.verdicts.items():
            for check in asked:
                counts[check].add(check, case, failed, trials)
    found = (count.firing(check) for check, count in counts.items())
    return sorted(found, key=lambda firing: -firing.fired)
