"""Each labelled trial, with the verdict of people beside that of today's suite."""

from dataclasses import dataclass

from shiphold.checks.grader import Grading
from shiphold.judges.bound import NOT_CACHED
from shiphold.records.evidence.agreement import labels_fingerprint
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.regrading import Regraded, regrade
from shiphold.trust.people.settling import Opinion


@dataclass(frozen=True)
class Compared:
    id: str
    case: Case
    opinion: Opinion
    grading: Grading | None
    """None when the trial's record is absent."""
    is_holdout: bool
    predates_rules: bool

    @property
    def is_unjudged(self) -> bool:
        """Whether it has no verdict only because a judge's is not in this folder's cache."""
        grading = self.grading
        return bool(grading and grading.passed is None and NOT_CACHED in (grading.detail or ""))

    @property
    def suite_passed(self) -> bool | None:
        return self.grading.passed if self.grading else None

    @property
    def differs(self) -> bool:
        """A trial with no verdict from the suite is wrong, whatever people said."""
        return self.opinion.passed is not None and self.suite_passed != self.opinion.passed

    @property
    def is_open_to_study(self) -> bool:
        """Nobody sees where the suite errs on the holdout, so no fix is fitted to it."""
        return self.differs and self.grading is not None and not self.is_holdout


@dataclass(frozen=True)
class Comparison:
    trials: list[Compared]
    outdated: list[Opinion]
    """On cases that the suite has rewritten or lacks."""
    regraded: Regraded
    labels: str


def compare(desk: Desk) -> Comparison:
    labels = labels_fingerprint(desk.folder)  # first, so that a label added meanwhile stales it
    opinions = desk.book().opinions
    current = {t: o for t, o in opinions.items() if desk.is_current(o.first.case, o.first.input)}
    records = [kept for trial in current if (kept := desk.pool.get(trial))]
    desk.pool.copies.keep(records)  # labels may have come through git, without their copies
    regraded = regrade(desk, records)
    trials = []
    for trial, opinion in current.items():
        case = desk.cases[opinion.first.case]
        is_holdout = case.holdout or _place(trial) < desk.suite.settings.agreement.holdout_share
        grading, is_stale = regraded.gradings.get(trial), opinion.predates(desk.standard_of)
        trials.append(Compared(trial, case, opinion, grading, is_holdout, is_stale))
    outdated = [opinion for trial, opinion in opinions.items() if trial not in current]
    return Comparison(trials, outdated, regraded, labels)


def _place(trial: str) -> float:
    """A hash, as a number from 0 up to 1."""
    return int(trial, 16) / 2**64
