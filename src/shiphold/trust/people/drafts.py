"""Cases that a labeller drafts in the shape of one that exists."""

from typing import Any

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.evidence.labels import Draft
from shiphold.records.ledger import locked
from shiphold.records.manifest import now
from shiphold.records.privacy.redact import redact
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.showing import Part, part


def open_drafts(desk: Desk) -> list[Draft]:
    return [draft for draft in desk.ledgers.drafts if draft.id not in desk.cases]


def shape_of(desk: Desk, trial: str) -> Part:
    """The input of this trial's case, as the fields of a form."""
    return part("input", desk.secrets.scrub(_case_of(desk, trial).input))


def add_draft(desk: Desk, trial: str, by: str, id: str, fields: list[str], should: str) -> None:
    case, id = _case_of(desk, trial), desk.fit_to_commit(id)
    if not (id and should.strip()):
        raise InputError("a draft needs an id, and a word on what a right answer does")
    draft = Draft(
        id=id,
        category=case.category,
        input=redact(desk.secrets.scrub(_filled(case.input, fields)), desk.folder),
        should=desk.fit_to_commit(should),
        based_on=str(case.id),
        by=by,
        at=now(),
    )
    with locked(desk.ledgers.drafts.path):
        if id in desk.cases or any(id == other.id for other in desk.ledgers.drafts):
            raise InputError(f"there is a case or a draft called `{id}`. Choose another id")
        desk.ledgers.drafts.append(draft)


def _case_of(desk: Desk, trial: str) -> Case:
    return desk.cases[desk.trial(trial).transcript.case]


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
