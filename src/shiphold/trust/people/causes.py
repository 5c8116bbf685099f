"""Dev trials on which the suite and people differ, and why they do."""

from msgspec import UNSET, Struct

from shiphold.errors import InputError
from shiphold.records.attempt import CheckVerdict
from shiphold.records.evidence.labels import Cause, CauseKind
from shiphold.records.manifest import now
from shiphold.trust.people.comparing import Compared, compare
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.disputes import PAGE, Word, opinion_on, words_of
from shiphold.trust.people.showing import Shown, Text, show, text_of
from shiphold.wording import clip


class Mismatch(Struct, frozen=True, kw_only=True):
    shown: Shown
    case: str
    words: list[Word]
    people_passed: bool | None
    suite_passed: bool | None
    checks: list[tuple[str, CheckVerdict]]
    detail: str
    expect: Text | None
    cause: Cause | None


class Mismatches(Struct, frozen=True):
    items: list[Mismatch]
    """Those with no cause come first."""
    open: int


def mismatches(desk: Desk) -> Mismatches:
    found = [trial for trial in compare(desk).trials if trial.is_open_to_study]
    found.sort(key=lambda trial: trial.opinion.cause is not None)
    return Mismatches(
        [_mismatch(desk, trial) for trial in found[:PAGE]],
        sum(not trial.opinion.cause for trial in found),
    )


def _mismatch(desk: Desk, trial: Compared) -> Mismatch:
    assert trial.grading, "a trial with no record is not open to study"
    expect = trial.case.expect
    return Mismatch(
        shown=show(desk, desk.trial(trial.id)),
        case=str(trial.case.id),
        words=words_of(trial.opinion),
        people_passed=trial.opinion.passed,
        suite_passed=trial.suite_passed,
        checks=list(trial.grading.checks.items()),
        detail=clip(desk.secrets.scrub_text(trial.grading.detail or ""), 2000),
        expect=None if expect is UNSET else text_of(desk.secrets.scrub(expect)),
        cause=trial.opinion.cause,
    )


def add_cause(desk: Desk, trial: str, by: str, kind: CauseKind, note: str) -> None:
    if (passed := opinion_on(desk, trial).passed) is None:
        raise InputError("the labellers differ on this trial. Rule on it first")
    note = desk.fit_to_commit(note)
    cause = Cause(trial=trial, by=by, people_passed=passed, kind=kind, note=note, at=now())
    desk.ledgers.causes.append(cause)
