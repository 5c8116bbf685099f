"""Grades the labelled trials with today's checks. No agent and no judge is called."""

from collections.abc import Mapping
from functools import partial

from msgspec import Struct

from shiphold.checks.grader import Grader, Grading
from shiphold.checks.trial import Trial
from shiphold.errors import InputError
from shiphold.judges.bound import NOT_CACHED
from shiphold.records.attempt import Transcript
from shiphold.records.evidence.agreement import labels_fingerprint
from shiphold.records.evidence.labels import KeptTrial
from shiphold.records.privacy.lines import restored
from shiphold.runner.conditions import case_info
from shiphold.sandbox.loop import for_each
from shiphold.sandbox.watchdog import Watchdog
from shiphold.scorecard.trust.standing import counts_provisionally
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.grading import with_checks
from shiphold.trust.judges.status import statuses
from shiphold.trust.people.opinions import Opinion
from shiphold.trust.people.review import Review


class Compared(Struct, frozen=True):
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


class Comparison(Struct, frozen=True):
    trials: list[Compared]
    outdated: list[Opinion]
    """On cases that the suite has rewritten or lacks."""
    checks: dict[str, str | None]
    """The hash of each graded case's checks."""
    judges: dict[str, float | None]
    """The threshold of each judge that is calibrated, by its fingerprint."""
    labels: str


def compare(review: Review) -> Comparison:
    labels = labels_fingerprint(review.folder)  # first, so that a label added meanwhile stales it
    opinions = review.book().opinions
    current = {t: o for t, o in opinions.items() if review.is_current(o.first.case, o.first.input)}
    records = review.pool.find(current)
    review.pool.copies.keep(records)  # labels may have come through git, without their copies
    judges = _Judges(review.suite)
    gradings, checks = with_checks(review.suite, partial(_regrade, review, records, judges))
    return Comparison(
        [_compared(review, id, opinion, gradings.get(id)) for id, opinion in current.items()],
        [opinion for trial, opinion in opinions.items() if trial not in current],
        checks,
        {each.fingerprint: each.threshold for each in judges.earned.values()},
        labels,
    )


def _compared(review: Review, id: str, opinion: Opinion, grading: Grading | None) -> Compared:
    case, share = review.cases[opinion.first.case], review.suite.settings.agreement.holdout_share
    is_holdout = case.holdout or int(id, 16) / 2**64 < share
    return Compared(id, case, opinion, grading, is_holdout, opinion.predates(review.standard_of))


class _Judges:
    """As in a scorecard, a judge has its calibrated threshold, or no say if it does not count."""

    def __init__(self, suite: Suite) -> None:
        found = {name: status.calibration for name, status in statuses(suite).items()}
        self.earned = {name: each for name, each in found.items() if each and not each.shortfalls}
        unearned = found.keys() - self.earned.keys()
        rules = suite.settings.gate
        self.left_out = {name for name in unearned if not counts_provisionally(found[name], rules)}

    def weigh(self, grading: Grading) -> Grading:
        checks = {name: said for name, said in grading.checks.items() if name not in self.left_out}
        for name, judged in (grading.judged or {}).items():
            threshold = self.earned[name].threshold if name in self.earned else None
            if threshold is not None and judged.score is not None:
                checks[name] = "pass" if judged.score >= threshold else "fail"
        said = set(checks.values())
        passed = False if "fail" in said else True if said == {"pass"} else None
        return Grading(passed, checks, None if passed else grading.detail)


async def _regrade(
    review: Review,
    records: Mapping[str, KeptTrial],
    judges: _Judges,
    grader: Grader,
    _: object,
    watchdog: Watchdog,
) -> tuple[dict[str, Grading], dict[str, str | None]]:
    gradings: dict[str, Grading] = {}

    async def grade(id: str) -> None:
        try:
            trial = _trial(review, records[id].transcript)
        except InputError as error:  # a secret that the output held is not set here
            gradings[id] = Grading(None, {}, str(error))
        else:
            gradings[id] = judges.weigh(await grader.grade(trial, watchdog, judges.left_out))

    await for_each(iter(records), grade, review.suite.settings.concurrency)
    cases = sorted({kept.transcript.case for kept in records.values()})
    return gradings, {case: case_info(review.cases[case], grader).checks for case in cases}


def _trial(review: Review, said: Transcript) -> Trial:
    return Trial.of(review.cases[said.case], restored(said, review.secrets))
