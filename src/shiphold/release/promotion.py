"""Promotion, by hand or unattended, and rollback."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.records.audit_entry import (
    Entry,
    Figures,
    Objection,
    Override,
    Promotion,
    Refusal,
    Road,
    Rollback,
)
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.registry.releases import Releases
from shiphold.release.check import Finding, check
from shiphold.release.proposal import PRODUCTION, Proposal, Request
from shiphold.wording import clip

_NOT_FORCED = ("no_incumbent", "not_first")
_KEPT = 50
"""How many versions rollbacks can walk back."""


class Outcome(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/promotion@1"
    suite: str
    alias: str
    result: Literal["promoted", "forced", "refused", "unchanged", "rolled_back"]
    version: str | None
    previous: str | None
    evidence: str | None = None
    figures: Figures = {}
    objections: Sequence[Objection] = ()
    gate_changes: Sequence[str] = ()

    def exit_status(self) -> int:
        return status_of(self.objections) if self.result == "refused" else 0


def status_of(objections: Iterable[Objection]) -> int:
    effects = {each.effect for each in objections}
    return 3 if "block" in effects else 4 if effects else 0


def promote(
    suite: Path,
    request: Request,
    *,
    auto: bool = False,
    force: bool = False,
    reason: str | None = None,
) -> Outcome:
    if auto and (force or request.first):
        raise InputError("--auto has no --force and no --first: a person must decide on those")
    if force and not (reason or "").strip():
        raise InputError("--force needs --reason TEXT, which goes in the audit log")
    releases = Releases(suite)
    with releases.locked():
        proposal = Proposal(releases, request)
        if not auto:
            _ = proposal.version  # a person who mistypes is told so, and is not refused
        return _decide(proposal, check(proposal), "auto" if auto else "promote", force, reason)


def rollback(suite: Path, alias: str = PRODUCTION, reason: str | None = None) -> Outcome:
    """It needs no gate. The version that it leaves is dropped, so rollbacks walk back."""
    releases = Releases(suite)
    with releases.locked():
        pointer = releases.pointers().get(alias)
        if pointer is None or not pointer.earlier:
            where = f"has no version before {pointer.version}" if pointer else "points to nothing"
            raise InputError(f"{alias} {where}, so there is nothing to roll back to", suite)
        *earlier, name = pointer.earlier
        detail = Rollback(
            alias=alias,
            name=name,
            previous=pointer.version,
            road="rollback",
            reason=_safe(reason, releases),
        )
        releases.move(pointer, releases.require(name), earlier, detail)
    return Outcome(
        suite=releases.suite,
        alias=alias,
        result="rolled_back",
        version=name,
        previous=pointer.version,
    )


def refuse(
    proposal: Proposal, finding: Finding, road: Road, objections: tuple[Objection, ...]
) -> None:
    """The same refusal is logged once, until the alias moves."""
    releases, version, pointer = proposal.releases, finding.version, proposal.pointer
    detail = Refusal(
        alias=proposal.request.alias,
        name=version.name if version else proposal.request.version,
        incumbent=pointer.version if pointer else None,
        road=road,
        run=finding.evidence,
        objections=objections,
    )
    releases.log.append(
        Entry.of(releases.suite, version.id if version else None, detail, str(pointer))
    )


def annotate(proposal: Proposal, finding: Finding, result: str) -> None:
    said = "; ".join([result, *(each.message for each in finding.objections)])
    scores = {"scores": values.show(finding.figures)} if finding.figures else {}
    proposal.releases.annotate(
        finding.version, {f"verdict.{proposal.request.alias}": said} | scores
    )


def _decide(
    proposal: Proposal, finding: Finding, road: Road, force: bool, reason: str | None
) -> Outcome:
    objections = (
        *finding.objections,
        *(_left_to_people(proposal, finding) if road == "auto" else ()),
    )
    is_forced = force and not any(each.code in _NOT_FORCED for each in objections)
    result: Literal["promoted", "forced", "refused", "unchanged"]
    if objections and not is_forced:
        result = "refused"
        refuse(proposal, finding, road, objections)
    elif proposal.is_in_place:
        result = "unchanged"
    else:
        result = "forced" if objections else "promoted"
        _move(proposal, finding, road, reason)
    if result != "unchanged":
        annotate(proposal, finding, result)
    return Outcome(
        suite=proposal.releases.suite,
        alias=proposal.request.alias,
        result=result,
        version=finding.version.name if finding.version else proposal.request.version,
        previous=proposal.pointer.version if proposal.pointer else None,
        evidence=finding.evidence,
        figures=finding.figures,
        objections=objections,
        gate_changes=finding.gate_changes,
    )


def _move(proposal: Proposal, finding: Finding, road: Road, reason: str | None) -> None:
    releases, alias, was = proposal.releases, proposal.request.alias, proposal.pointer
    version = finding.version or proposal.version
    detail = (Override if finding.objections else Promotion)(
        alias=alias,
        name=version.name,
        previous=was.version if was else None,
        road=road,
        run=finding.evidence,
        reason=_safe(reason, releases),
        objections=finding.objections,
        signed_off=tuple(finding.gate_changes),
        terms=proposal.terms,
    )
    earlier = [*was.earlier, was.version][-_KEPT:] if was else []
    releases.move(was, version, earlier, detail)


def _left_to_people(proposal: Proposal, finding: Finding) -> Iterator[Objection]:
    """An unattended job neither signs off a looser or repeated gate nor undoes a rollback."""
    step = "promote by hand, once you have looked into it"
    yield from (
        Objection("unmeasured", "gate_changed", each, step) for each in finding.gate_changes
    )
    if finding.objections or proposal.is_in_place:
        return
    alias, name = proposal.request.alias, proposal.version.name
    if any(isinstance(each, Rollback) and each.previous == name for each in proposal.moves):
        yield Objection("block", "rolled_back", f"{alias} was rolled back from {name}", step)


def _safe(reason: str | None, releases: Releases) -> str | None:
    return reason and clip(Secrets(releases.written.secrets_env).scrub_text(reason), 2000)
