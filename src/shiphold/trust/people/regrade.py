"""Each labelled trial, with the verdict of people beside that of today's suite."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.checks.grader import Grader, Grading
from shiphold.checks.trial import Trial
from shiphold.errors import InputError, ShipholdError
from shiphold.judges.bound import NOT_CACHED
from shiphold.records.attempt import Transcript
from shiphold.records.evidence.agreement import labels_fingerprint
from shiphold.records.evidence.calibration import Calibration
from shiphold.records.evidence.labels import KeptTrial
from shiphold.runner.conditions import case_info
from shiphold.sandbox.loop import for_each, run_to_end, unless_interrupted
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.scorecard.standing import counts_provisionally
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.judges.status import statuses
from shiphold.trust.people.opinions import Opinion
from shiphold.trust.people.review import Review


class Regraded(Struct, frozen=True):
    gradings: dict[str, Grading]
    """By trial."""
    checks: dict[str, str | None]
    """The hash of each graded case's checks."""
    judges: dict[str, float | None]
    """The threshold of each judge that is calibrated, by its fingerprint."""


def regrade(review: Review, trials: Sequence[KeptTrial]) -> Regraded:
    gradings: dict[str, Grading] = {}
    found, rules = _calibrations(review.suite), review.suite.settings.gate
    earned = {name: each for name, each in found.items() if each and not each.shortfalls}
    left_out = [n for n in found if n not in earned and not counts_provisionally(found[n], rules)]
    with Workspace(review.suite.folder) as workspace:
        grader = Grader(review.suite, workspace, "cached")

        async def grade_all(interrupts: asyncio.Event) -> None:
            async def grade(kept: KeptTrial) -> None:
                grading = await _grade(review, kept, grader, watchdog, left_out)
                gradings[kept.id] = _as_in_a_scorecard(grading, earned, left_out)

            with Watchdog() as watchdog:
                work = for_each(iter(trials), grade, review.suite.settings.concurrency)
                await unless_interrupted(work, interrupts)
            if interrupts.is_set():
                raise ShipholdError("interrupted; the last measurement stands")

        run_to_end(grade_all)
    cases = sorted({kept.transcript.case for kept in trials})
    return Regraded(
        gradings,
        {case: case_info(review.cases[case], grader).checks for case in cases},
        {calibration.fingerprint: calibration.threshold for calibration in earned.values()},
    )


def _calibrations(suite: Suite) -> dict[str, Calibration | None]:
    found = statuses(suite).items() if judges_of(suite) else ()
    return {name: status.calibration for name, status in found}


def _as_in_a_scorecard(
    grading: Grading, earned: Mapping[str, Calibration], left_out: Collection[str]
) -> Grading:
    """Judges speak at their calibrated thresholds, and one that does not count is silent."""
    checks = {name: said for name, said in grading.checks.items() if name not in left_out}
    for name, judged in (grading.judged or {}).items():
        threshold = earned[name].threshold if name in earned else None
        if threshold is not None and judged.score is not None:
            checks[name] = "pass" if judged.score >= threshold else "fail"
    said = set(checks.values())
    passed = False if "fail" in said else True if said == {"pass"} else None
    return Grading(passed, checks, None if passed else grading.detail)


async def _grade(
    review: Review, kept: KeptTrial, grader: Grader, watchdog: Watchdog, left_out: Collection[str]
) -> Grading:
    try:
        t = msgspec.convert(review.secrets.restore(values.copy(kept.transcript)), Transcript)
    except InputError as error:
        return Grading(None, {}, str(error))
    trial = Trial.of(review.cases[t.case], t)
    return await grader.grade(trial, watchdog, left_out)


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


def compare(review: Review) -> Comparison:
    labels = labels_fingerprint(review.folder)  # first, so that a label added meanwhile stales it
    opinions = review.book().opinions
    current = {t: o for t, o in opinions.items() if review.is_current(o.first.case, o.first.input)}
    records = [kept for trial in current if (kept := review.pool.get(trial))]
    review.pool.copies.keep(records)  # labels may have come through git, without their copies
    regraded = regrade(review, records)
    trials = []
    for trial, opinion in current.items():
        case = review.cases[opinion.first.case]
        is_holdout = case.holdout or _place(trial) < review.suite.settings.agreement.holdout_share
        grading, is_stale = regraded.gradings.get(trial), opinion.predates(review.standard_of)
        trials.append(Compared(trial, case, opinion, grading, is_holdout, is_stale))
    outdated = [opinion for trial, opinion in opinions.items() if trial not in current]
    return Comparison(trials, outdated, regraded, labels)


def _place(trial: str) -> float:
    """A hash, as a number from 0 up to 1."""
    return int(trial, 16) / 2**64
