"""Trials on which labellers differ, or the suite differs from them, and what settles each."""

from math import inf
from typing import Generic, TypeVar

from msgspec import UNSET, Struct

from shiphold.errors import InputError
from shiphold.records.attempt import CheckVerdict
from shiphold.records.evidence.labels import Cause, CauseKind, Ruling
from shiphold.records.manifest import now
from shiphold.trust.cases.acceptance import accept_wording
from shiphold.trust.people.display import Shown, Text, show, text_of
from shiphold.trust.people.opinions import Opinion
from shiphold.trust.people.regrade import Compared, compare
from shiphold.trust.people.review import Review
from shiphold.values import as_text
from shiphold.wording import clip

T = TypeVar("T")

PAGE = 50
"""The most trials that are listed at once."""


class Word(Struct, frozen=True):
    """What one person said."""

    by: str
    passed: bool
    note: str
    is_ruling: bool = False


class Dispute(Struct, frozen=True):
    """Labellers differ. It holds no verdict of the suite, which would sway the ruling."""

    shown: Shown
    words: list[Word]


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    """Those that still want a ruling or a cause come first."""
    open: int


def _words_of(said: Opinion) -> list[Word]:
    words = [Word(name, label.passed, label.note) for name, label in sorted(said.labels.items())]
    ruling = said.ruling
    return [*words, Word(ruling.by, ruling.passed, ruling.note, True)] if ruling else words


def disputes(review: Review) -> Page[Dispute]:
    found = {
        trial: said
        for trial, said in review.book().opinions.items()
        if said.is_disputed and review.may_show(said.first.case, said.first.input)
    }
    listed = [(kept, found[trial]) for trial, kept in review.pool.find(found).items()]
    listed.sort(key=lambda each: -each[1].ruling.at.timestamp() if each[1].ruling else -inf)
    items = [Dispute(show(review, kept), _words_of(said)) for kept, said in listed[:PAGE]]
    return Page(items, sum(said.ruling is None for _, said in listed))


def _opinion_on(review: Review, trial: str) -> Opinion:
    if said := review.book().opinions.get(trial):
        return said
    raise InputError("nobody has labelled this trial. Label it first")


def add_ruling(review: Review, trial: str, by: str, *, passed: bool, note: str) -> None:
    if not _opinion_on(review, trial).is_disputed:
        raise InputError("the labellers agree on this trial, so it needs no ruling")
    ruling = Ruling(trial=trial, by=by, passed=passed, note=review.fit_to_commit(note), at=now())
    review.ledgers.rulings.append(ruling)


class Mismatch(Struct, frozen=True, kw_only=True):
    """The suite differs from people."""

    shown: Shown
    case: str
    words: list[Word]
    people_passed: bool | None
    suite_passed: bool | None
    checks: list[tuple[str, CheckVerdict]]
    detail: str
    expect: Text | None
    cause: Cause | None


def mismatches(review: Review) -> Page[Mismatch]:
    found = [trial for trial in compare(review).trials if trial.is_open_to_study]
    found.sort(key=lambda trial: trial.opinion.cause is not None)
    items = [_mismatch(review, trial) for trial in found[:PAGE]]
    return Page(items, sum(not trial.opinion.cause for trial in found))


def _mismatch(review: Review, trial: Compared) -> Mismatch:
    assert trial.grading, "a trial with no record is not open to study"
    expect = trial.case.expect
    return Mismatch(
        shown=show(review, review.trial(trial.id)),
        case=str(trial.case.id),
        words=_words_of(trial.opinion),
        people_passed=trial.opinion.passed,
        suite_passed=trial.suite_passed,
        checks=list(trial.grading.checks.items()),
        detail=clip(review.secrets.scrub_text(trial.grading.detail or ""), 2000),
        expect=None if expect is UNSET else text_of(review.secrets.scrub(expect)),
        cause=trial.opinion.cause,
    )


def add_cause(review: Review, trial: str, by: str, kind: CauseKind, note: str) -> None:
    if (passed := _opinion_on(review, trial).passed) is None:
        raise InputError("the labellers differ on this trial. Rule on it first")
    note = review.fit_to_commit(note)
    cause = Cause(trial=trial, by=by, people_passed=passed, kind=kind, note=note, at=now())
    review.ledgers.causes.append(cause)


def accept_answer(review: Review, trial: str, by: str) -> list[str]:
    """Make the trial's output a wording of its case, or else tell an engineer, and say why."""
    if not review.suite.variants:
        raise InputError("this case is in a file of outputs, which takes no wordings. Give a cause")
    if not _opinion_on(review, trial).passed:
        raise InputError("people have not passed this trial, so its answer is no right wording")
    t = review.trial(trial).transcript
    if review.redactor.redact(t.output) != t.output or "[secret:" in as_text(t.output):
        raise InputError(
            "this answer holds a secret or a personal detail, and a wording is committed. "
            "Give a cause instead"
        )
    faults = accept_wording(review.suite, t.case, t.output, by, t.tool_calls, t.before, t.after)
    if faults:  # they may quote the agent, so the committed note has none
        add_cause(review, trial, by, "check", "A check rejects this answer even as a wording.")
    return [clip(review.secrets.scrub_text(fault), 300) for fault in faults]
