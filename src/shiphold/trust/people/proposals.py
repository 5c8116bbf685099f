"""Rules that labellers propose, and that join the standard once somebody accepts them."""

from collections.abc import Sequence

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.evidence.labels import Proposal
from shiphold.records.ledger import locked
from shiphold.records.manifest import now
from shiphold.suite.schema.declared import Rule
from shiphold.trust.cases.accepting import accept_rule
from shiphold.trust.people.desk import Desk


def open_proposals(desk: Desk) -> list[Proposal]:
    last = {line.id: line for line in desk.ledgers.proposals}
    return [proposal for proposal in last.values() if proposal.status == "open"]


def propose(desk: Desk, by: str, text: str, categories: Sequence[str]) -> None:
    if not (text := desk.fit_to_commit(text)):
        raise InputError("the rule is empty. Say what a right answer does")
    if unknown := set(categories) - set(desk.categories):
        raise InputError(f"no case has the category `{min(unknown)}`")
    id = f"rule-{values.fingerprint((text, categories))[:6]}"
    if any(rule.id == id for rule in desk.suite.standard):
        raise InputError("the standard has this rule already")
    proposal = Proposal(id=id, text=text, categories=tuple(categories), by=by, at=now())
    desk.ledgers.proposals.append(proposal)


def decide(desk: Desk, id: str, by: str, *, accept: bool) -> None:
    with locked(desk.ledgers.proposals.path):
        proposal = next((each for each in open_proposals(desk) if each.id == id), None)
        if proposal is None:
            raise InputError("this proposal is no longer open. Somebody may have decided it")
        if accept:
            accept_rule(desk.suite.path, Rule(id, proposal.text, proposal.categories), by)
        status = "accepted" if accept else "declined"
        desk.ledgers.proposals.append(replace(proposal, status=status, decided_by=by, at=now()))
