"""What labellers propose: rules for the standard, and drafts of cases."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.evidence.labels import Draft, Proposal
from shiphold.records.ledger import locked
from shiphold.records.manifest import now
from shiphold.suite.schema.declared import Rule
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.cases.acceptance import accept_rule
from shiphold.trust.people.display import Part, part
from shiphold.trust.people.review import Review


def open_proposals(review: Review) -> list[Proposal]:
    last = {line.id: line for line in review.ledgers.proposals}
    return [proposal for proposal in last.values() if proposal.status == "open"]


def propose(review: Review, by: str, text: str, categories: Sequence[str]) -> None:
    if not (text := review.fit_to_commit(text)):
        raise InputError("the rule is empty. Say what a right answer does")
    if unknown := set(categories) - set(review.categories):
        raise InputError(f"no case has the category `{min(unknown)}`")
    id = f"rule-{values.fingerprint((text, categories))[:6]}"
    if any(rule.id == id for rule in review.suite.standard):
        raise InputError("the standard has this rule already")
    proposal = Proposal(id=id, text=text, categories=tuple(categories), by=by, at=now())
    review.ledgers.proposals.append(proposal)


def decide(review: Review, id: str, by: str, *, accept: bool) -> None:
    with locked(review.ledgers.proposals.path):
        proposal = next((each for each in open_proposals(review) if each.id == id), None)
        if proposal is None:
            raise InputError("this proposal is no longer open. Somebody may have decided it")
        if accept:
            accept_rule(review.suite.path, Rule(id, proposal.text, proposal.categories), by)
        status = "accepted" if accept else "declined"
        review.ledgers.proposals.append(replace(proposal, status=status, decided_by=by, at=now()))


def open_drafts(review: Review) -> list[Draft]:
    return [draft for draft in review.ledgers.drafts if draft.id not in review.cases]


def shape_of(review: Review, trial: str) -> Part:
    """The input of this trial's case, as the fields of a form."""
    return part("input", review.secrets.scrub(_case_of(review, trial).input))


def add_draft(review: Review, trial: str, by: str, id: str, fields: list[str], should: str) -> None:
    case, id = _case_of(review, trial), review.fit_to_commit(id)
    if not (id and should.strip()):
        raise InputError("a draft needs an id, and a word on what a right answer does")
    draft = Draft(
        id=id,
        category=case.category,
        input=review.redactor.redact(_filled(case.input, fields)),
        should=review.fit_to_commit(should),
        based_on=str(case.id),
        by=by,
        at=now(),
    )
    with locked(review.ledgers.drafts.path):
        if id in review.cases or any(id == other.id for other in review.ledgers.drafts):
            raise InputError(f"there is a case or a draft called `{id}`. Choose another id")
        review.ledgers.drafts.append(draft)


def _case_of(review: Review, trial: str) -> Case:
    return review.cases[review.trial(trial).transcript.case]


def _filled(shape: Any, fields: list[str]) -> Any:
    is_mapping = isinstance(shape, dict) and bool(shape)
    named = shape if is_mapping else {"input": shape}
    if len(fields) != len(named):
        raise InputError("the case has changed since this form was opened. Open it again")
    filled = {n: _read(n, was, text) for (n, was), text in zip(named.items(), fields, strict=True)}
    return filled if is_mapping else filled["input"]


def _read(name: str, was: Any, text: str) -> Any:
    try:
        return text if isinstance(was, str) else values.decode(text)
    except values.NOT_JSON as error:
        raise InputError(f"`{name}` must stay JSON, as in the first case: {error}") from None
