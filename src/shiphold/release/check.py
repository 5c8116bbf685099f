"""The one check on every road to an alias."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from shiphold.errors import InputError, ShipholdError
from shiphold.importers.metrics import read_metrics
from shiphold.records.audit_entry import Figures, Objection
from shiphold.records.marks import Tally
from shiphold.records.registry.model import Version
from shiphold.records.secrets import Secrets
from shiphold.release import evidence
from shiphold.release.conditions import figures_of, objections_to, unruled
from shiphold.release.evidence import Evidence
from shiphold.release.later import later_verdicts
from shiphold.release.proposal import Proposal
from shiphold.scorecard.bound_reasons import bound_reasons
from shiphold.scorecard.bounds import bounds_of
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard


class Finding(Struct, frozen=True, kw_only=True):
    version: Version | None
    """None if it could not be told which version is meant."""
    evidence: str | None = None
    figures: Figures = {}
    gate: tuple[Objection, ...] = ()
    """What the policy has against the version, which `mode: warn` makes a warning in `validate`."""
    others: tuple[Objection, ...] = ()
    outvoted: Sequence[str] = ()
    gate_changes: Sequence[str] = ()

    @property
    def objections(self) -> tuple[Objection, ...]:
        return (*self.gate, *self.others)


def check(proposal: Proposal) -> Finding:
    """Whatever keeps the gate from being evaluated is an objection too."""
    version = None
    try:
        version = proposal.version
        if proposal.is_in_place:
            return Finding(version=version)
        finding = _on_metrics(proposal) or _on_trials(proposal)
    except (ShipholdError, OSError) as error:
        objection = Objection("unmeasured", "not_evaluated", Secrets().scrub_text(str(error)))
        finding = Finding(version=version, others=(objection,))
    return structs.replace(finding, others=(*_on_alias(proposal), *finding.others))


def _on_alias(proposal: Proposal) -> Iterator[Objection]:
    alias, incumbent = proposal.request.alias, proposal.incumbent
    if incumbent is None and not proposal.request.first:
        message = f"{alias} points to nothing, so there is nothing to compare with"
        yield Objection("unmeasured", "no_incumbent", message, "add --first, if that is meant")
    if incumbent and proposal.request.first:
        message = f"this is not the first promotion: {alias} points to {incumbent.name}"
        yield Objection("unmeasured", "not_first", message, "leave out --first")
    anchor = proposal.pointer.entry if proposal.pointer else None
    if flaws := proposal.releases.log.verify([anchor] if anchor else []).flaws:
        message = f"the audit log cannot be trusted: {flaws[0].message}"
        step = f"pull or restore {proposal.releases.log.path} with git"
        yield Objection("unmeasured", "log_damaged", message, step)


def _on_metrics(proposal: Proposal) -> Finding | None:
    """For a model with no cases, of which only whole figures are known."""
    version, incumbent, paths = proposal.version, proposal.incumbent, proposal.request.evidence
    if version.build or proposal.present:
        return None
    bounds = [*bounds_of(proposal.policy), *unruled(proposal.conditions, proposal.policy)]
    names = [b.metric for b in (*bounds, *(each.bound for each in proposal.conditions))]
    if None in (tables := [read_metrics(path, names) for path in paths]):
        return None
    if incumbent and all(bound.is_absolute for bound in bounds):
        message = f"no metric is compared with {incumbent.name}. Give one a `max_drop`"
        raise InputError(f"{message} in `gate.metrics`", proposal.releases.path)

    def figures(of: Version, side: int) -> Figures:
        registry = proposal.releases.registry
        logged = (tables[side] or {}).get(of.name) if tables else registry.metrics(of)
        if logged is None and names:
            raise InputError(f"no metrics of {of.name} were found. Give --evidence that has them")
        return {name: (logged or {}).get(name) for name in names}

    now, was = figures(version, -1), figures(incumbent, 0) if incumbent else {}
    applying = (bound for bound in bounds if incumbent or bound.is_absolute)
    return Finding(
        version=version,
        evidence=str(paths[-1]) if paths else None,
        figures=now,
        gate=tuple(each for bound in applying for each in objections_to(bound, now, was)),
        others=tuple(each for c in proposal.conditions for each in c.objections(now)),
    )


def _on_trials(proposal: Proposal) -> Finding:
    gates = evidence.found(proposal) if proposal.version.build else []
    fitting = [each for each in gates if not evidence.shortcomings(each, proposal)]
    if not (proposal.request.evidence or gates):
        return Finding(version=proposal.version, others=(_no_gate(proposal),))
    chosen = evidence.given(proposal) if proposal.request.evidence else (fitting or gates)[-1]
    side, version = chosen.candidate, proposal.version
    if side.build and proposal.variant:  # the run knows more of its files than the suite does
        version = proposal.version_of(side.build)
    if gaps := evidence.shortcomings(chosen, proposal):
        message = f"{side.path} is not what today's suite asks for: {'; '.join(gaps)}"
        unfit = Objection("unmeasured", "unfit_evidence", message, proposal.next_run)
        return Finding(version=version, evidence=str(side.path), others=(unfit,))
    return _on_fit_trials(proposal, version, chosen, gates)


def _on_fit_trials(
    proposal: Proposal, version: Version, chosen: Evidence, gates: list[Evidence]
) -> Finding:
    side = chosen.candidate
    card = score(subject := evidence.subject_of(chosen, proposal))
    now = figures_of(side.path, side.variant, proposal.conditions, proposal.policy)
    return Finding(
        version=version,
        evidence=str(side.path),
        figures={name: x.value for name, x in card.variants[side.variant].metrics.items()} | now,
        gate=(
            *_of_card(card, side.variant, subject.table.variants[side.variant].tally()),
            *_worsened(chosen, now, proposal),
        ),
        others=(
            *(each for condition in proposal.conditions for each in condition.objections(now)),
            *_provisional(card, proposal),
            *(later_verdicts(subject, chosen, gates, proposal) if chosen.baseline else ()),
        ),
        outvoted=[b.metric for b in card.bounds if b.outvoted and b.variant == side.variant],
        gate_changes=card.gate_changes,
    )


def _of_card(card: Scorecard, variant: str, tally: Tally) -> Iterator[Objection]:
    compared = next((each for each in card.comparisons if each.candidate == variant), None)
    alone = (reason for reason in card.reasons if reason.variant in (None, variant))
    bounds = {
        reason.message: (bound.metric, bound.value.value)
        for bound in card.bounds
        if bound.variant == variant
        for reason in bound_reasons([bound], tally, None)
    }
    success = "success_rate", card.variants[variant].success_rate.value
    for each in compared.reasons if compared else alone:
        if each.effect in ("block", "undecided", "unmeasured"):
            is_overall = each.code in ("worse", "undecided", "cases_regressed")
            figure = success if is_overall else bounds.get(each.message, (None, None))
            yield Objection(each.effect, each.code, each.message, each.next, *figure)


def _worsened(chosen: Evidence, now: Figures, proposal: Proposal) -> Iterator[Objection]:
    if (before := chosen.baseline) and (bounds := unruled(proposal.conditions, proposal.policy)):
        was = figures_of(before.path, before.variant, proposal.conditions, proposal.policy)
        yield from (each for bound in bounds for each in objections_to(bound, now, was))


def _provisional(card: Scorecard, proposal: Proposal) -> Iterator[Objection]:
    if card.provisional:
        message = "the verdict is provisional, since it counts a judge that is not calibrated"
        yield Objection("unmeasured", "provisional", message, proposal.command("status"))


def _no_gate(proposal: Proposal) -> Objection:
    name, incumbent = proposal.version.name, proposal.incumbent
    what = f"gate of {name} against {incumbent.name}" if incumbent else f"run of {name}"
    message = f"there is no finished {what}. One made before a change to either does not count"
    return Objection("unmeasured", "no_gate", message, proposal.next_run)
