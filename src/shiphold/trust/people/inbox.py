"""What only an engineer can fix. An entry leaves when the suite no longer has its fault."""

import shlex
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.records.evidence.labels import CauseKind, Draft
from shiphold.trust.cases.screens import unmet_rules
from shiphold.trust.people.proposals import open_drafts
from shiphold.trust.people.regrade import Compared, compare
from shiphold.trust.people.review import Review
from shiphold.wording import count, some

_FIXES: dict[CauseKind, str] = {
    "check": "Fix a check",
    "no_check": "Add a check",
    "case": "Fix the case",
    "judge": "Fix a judge",
}


class Entry(Struct, frozen=True, kw_only=True):
    task: str
    subject: str
    """A case, a rule or a draft."""
    why: str
    by: str | None = None
    code: str | None = None
    """A command to run, or a case to paste."""


def inbox(review: Review) -> list[Entry]:
    fixes = filter(None, map(_fix, compare(review).trials))
    return [
        *fixes,
        *map(_finish, open_drafts(review)),
        *_uncited_rules(review),
        *_unrun_cases(review),
    ]


def _fix(trial: Compared) -> Entry | None:
    cause = trial.opinion.cause
    if not (trial.is_open_to_study and cause and cause.kind in _FIXES):
        return None
    said = (
        f"People {'pass' if cause.people_passed else 'fail'} trial {trial.id}; the suite does not."
    )
    why = f"{said} {cause.note}".strip()
    return Entry(task=_FIXES[cause.kind], subject=str(trial.case.id), why=why, by=cause.by)


def _finish(draft: Draft) -> Entry:
    category = {"category": draft.category} if draft.category else {}
    case = {"id": draft.id, **category, "description": draft.should, "input": draft.input}
    return Entry(
        task="Finish a draft",
        subject=draft.id,
        why=f"Add it to the suite, with checks for this: {draft.should}",
        by=draft.by,
        code=msgspec.json.format(values.encode(case), indent=2).decode(),
    )


def _uncited_rules(review: Review) -> Iterator[Entry]:
    """Those that came from review: no check knows of them yet."""
    accepted = {line.id for line in review.ledgers.proposals if line.status == "accepted"}
    unmet = unmet_rules(review.suite)
    for rule in review.suite.standard:
        if rule.id in accepted and (cases := unmet.get(rule.id)):
            why = f"{rule.text} Cite it in the requirements of {count(len(cases), 'case')}."
            yield Entry(task="Check a new rule", subject=rule.id, why=why)


def _unrun_cases(review: Review) -> Iterator[Entry]:
    answered = {seen.attempt.case for seen in review.pool.trials.values()}
    ran = {case for case in answered if review.is_current(case, review.pool.inputs[case])}
    if unrun := [case for case in review.cases if case not in ran]:
        yield Entry(
            task="Run the agent",
            subject=some(unrun),
            why=f"These runs have no answer to {count(len(unrun), 'case')} of today's suite.",
            code=f"shiphold run {shlex.quote(str(review.suite.path))}",
        )
