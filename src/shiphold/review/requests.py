"""All that the page may ask. `hello`, `next` and `label` are all that a labeller's page needs."""

from typing import Literal

from msgspec.structs import replace

from shiphold import values
from shiphold.records.evidence.labels import CauseKind, TrialId
from shiphold.render.views.agreement import of_labelling, overall
from shiphold.review.judge_requests import JUDGE_REQUESTS
from shiphold.review.session import Batch, Request, Session
from shiphold.trust.people import disagreements, proposals
from shiphold.trust.people.agreement import measure
from shiphold.trust.people.disagreements import accept_answer
from shiphold.trust.people.inbox import inbox
from shiphold.trust.people.queue import Pick, add_label


class Hello(Request, frozen=True):
    def answer(self, session: Session) -> object:
        review = session.today()
        return {
            "by": self.person,
            "suite": review.suite.name,
            "suite_id": values.fingerprint(str(review.suite.path.resolve())),
            "scope": session.scope,
            "categories": review.categories,
        }


class Next(Request, frozen=True):
    IS_QUICK = True
    held: list[Pick] = []
    most: Batch = 1

    def answer(self, session: Session) -> object:
        return session.queues.next(session.review, self.person, self.held, self.most)


class Label(Request, frozen=True):
    IS_QUICK = True
    trial: TrialId
    chosen_by: Literal["warm_up", "shared", "each_case", "random", "changed", "recheck"]
    passed: bool
    note: str = ""

    def answer(self, session: Session) -> object:
        pick = Pick(self.trial, self.chosen_by)
        return add_label(session.review, pick, self.person, passed=self.passed, note=self.note)


class Disputes(Request, frozen=True):
    def answer(self, session: Session) -> object:
        return disagreements.disputes(session.today())


class Rule(Request, frozen=True):
    trial: TrialId
    passed: bool
    note: str = ""

    def answer(self, session: Session) -> None:
        review = session.review
        disagreements.add_ruling(
            review, self.trial, self.person, passed=self.passed, note=self.note
        )


class Mismatches(Request, frozen=True):
    def answer(self, session: Session) -> object:
        found = disagreements.mismatches(session.today())
        session.queues.reveal(self.person, [item.shown.trial for item in found.items])
        return found


class Cause(Request, frozen=True):
    trial: TrialId
    kind: CauseKind
    note: str = ""

    def answer(self, session: Session) -> None:
        disagreements.add_cause(session.review, self.trial, self.person, self.kind, self.note)


class Wording(Request, frozen=True):
    trial: TrialId

    def answer(self, session: Session) -> object:
        return accept_answer(session.today(), self.trial, self.person)


class Standard(Request, frozen=True):
    def answer(self, session: Session) -> object:
        review = session.today()
        return {"rules": review.suite.standard, "proposals": proposals.open_proposals(review)}


class Propose(Request, frozen=True):
    text: str
    categories: list[str] = []

    def answer(self, session: Session) -> None:
        proposals.propose(session.review, self.person, self.text, self.categories)


class Decide(Request, frozen=True):
    id: str
    accept: bool

    def answer(self, session: Session) -> None:
        proposals.decide(session.review, self.id, self.person, accept=self.accept)
        session.today()


class Shape(Request, frozen=True):
    trial: TrialId

    def answer(self, session: Session) -> object:
        return proposals.shape_of(session.review, self.trial)


class Draft(Request, frozen=True):
    trial: TrialId
    id: str
    fields: list[str]
    should: str

    def answer(self, session: Session) -> None:
        proposals.add_draft(
            session.review, self.trial, self.person, self.id, self.fields, self.should
        )


class Agreement(Request, frozen=True):
    def answer(self, session: Session) -> object:
        measured = measure(session.today())
        details = [overall(measured), *of_labelling(measured)]
        return {"measured": replace(measured, differences=[]), "details": details}


class Inbox(Request, frozen=True):
    def answer(self, session: Session) -> object:
        return inbox(session.today())


REQUESTS: dict[str, type[Request]] = JUDGE_REQUESTS | {
    kind.__name__.lower(): kind
    for kind in (
        *(Hello, Next, Label, Disputes, Rule, Mismatches, Cause, Wording),
        *(Standard, Propose, Decide, Shape, Draft, Agreement, Inbox),
    )
}
