"""Which cases a comparison is about."""

from dataclasses import dataclass

import numpy as np

from shiphold.records.marks import FIRST_SCREEN, Tally
from shiphold.records.rows import rank_in_case
from shiphold.records.table import Column
from shiphold.scorecard.subject import Subject
from shiphold.stats.types import Flags

SCREENS = 4
"""Extra baseline trials of each case, on which a gate decides whether it is flaky."""


@dataclass(frozen=True)
class Scope:
    accepted: Flags
    flaky: Flags
    in_headline: Flags
    baseline: Tally
    """The baseline's trials, less those that were spent on finding the flaky cases."""

    @property
    def watched(self) -> Flags:
        """The cases that block if they regress. One that failed its screen still can."""
        return ~(self.accepted | self.flaky)

    @property
    def kept(self) -> Flags:
        return self.watched & self.in_headline


def scope_of(subject: Subject, baseline: Column) -> Scope:
    """Flaky cases are chosen on trials that the comparison does not use.

    On the same trials it would keep the cases on which the baseline was lucky, and those would
    then seem to fall back.
    """
    rules, size = subject.policy.gate, len(subject.ids)
    accepted = subject.flagged(str(each.case) for each in rules.accept)
    if rules.flaky == "keep":
        return Scope(accepted, np.zeros(size, bool), subject.in_headline, baseline.tally())
    if subject.gated:
        screens, used = (
            baseline.trials.at(baseline.trials["trial"] >= FIRST_SCREEN),
            baseline.tally(),
        )
    else:
        rows = baseline.without_reruns(baseline.trials)
        trials = np.bincount(rows["case"])[rows["case"]]
        spent = (trials >= SCREENS) & (rank_in_case(rows["case"]) < trials // 2)
        screens, used = rows.at(spent), baseline.tally(rows.at(~spent))
    seen = baseline.tally(screens)
    flaky = (seen.passed > 0) & (seen.passed < seen.known) & ~accepted
    return Scope(accepted, flaky, subject.in_headline, used)
