"""How often each check fails a trial, and whether it ever says what no other does."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from shiphold.stats.rates import pass_rate
from shiphold.stats.types import Estimate
from shiphold.trust.cases.versions import Version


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
