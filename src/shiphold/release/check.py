"""The one check on every road to an alias."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from shiphold.errors import InputError, ShipholdError
from shiphold.gating.existing.parts import Run
from shiphold.importers.metrics import read_metrics
from shiphold.records.audit_entry import Figures, Objection
from shiphold.records.marks import Tally
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.registry.model import Version
from shiphold.release import evidence
from shiphold.release.audit_checks import OtherVerdicts, log_objections, looser_terms
from shiphold.release.conditions import figures_of, objections_to
from shiphold.release.evidence import Evidence
from shiphold.release.proposal import Proposal
from shiphold.scorecard.bounds import Bound, bounds_of
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard
from shiphold.scorecard.reasons.bounds import bound_reasons
from shiphold.suite.simulators import simulators_to_play
from shiphold.wording import some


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
    """What a person must sign off."""

    @property
    def objections(self) -> tuple[Objection, ...]:
        return (*self.gate, *self.others)


def check(proposal: Proposal) -> Finding:
    """Whatever keeps the gate from being evaluated is an objection too."""
    version, untracked = None, []
    try:
        version = proposal.version
        if proposal.is_in_place:
            return Finding(version=version)
        untracked = [*_untracked(proposal)]
        finding = _on_metrics(proposal) or _on_trials(proposal)
    except (ShipholdError, OSError) as error:
        objection = Objection("unmeasured", "not_evaluated", Secrets().scrub_text(str(error)))
        finding = Finding(version=version, others=(objection,))
    return structs.replace(
        finding,
        others=(
            *_misuse_of_first(proposal),
            *log_objections(proposal),
            *untracked,
            *finding.others,
        ),
        gate_changes=list(dict.fromkeys((*finding.gate_changes, *looser_terms(proposal)))),
    )


def _misuse_of_first(proposal: Proposal) -> Iterator[Objection]:
    alias, incumbent = proposal.request.alias, proposal.incumbent
    if incumbent is None and not proposal.request.first:
        message = f"{alias} points to nothing, so there is nothing to compare with"
        yield Objection("unmeasured", "no_incumbent", message, "add --first, if that is meant")
    if incumbent and proposal.request.first:
        message = f"this is not the first promotion: {alias} points to {incumbent.name}"
        yield Objection("unmeasured", "not_first", message, "leave out --first")


def _untracked(proposal: Proposal) -> Iterator[Objection]:
    """An edit to such a file after the gate would not show, and a commit of it is a new version."""
    if proposal.variant and proposal.tree and (files := proposal.tree.untracked()):
        message = f"the agent may use files that git neither tracks nor ignores: {some(files)}"
        step = "`git add` the agent's and gate again, and move the others away. Or set `sources`"
        yield Objection("unmeasured", "untracked_files", message, step)


def _on_metrics(proposal: Proposal) -> Finding | None:
    """For a model with no cases, of which one figure is known for each metric. Else None."""
    version, incumbent, paths = proposal.version, proposal.incumbent, proposal.request.evidence
    if version.build or proposal.tree:
        return None
    bounds = [*bounds_of(proposal.policy), *proposal.no_worse]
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
    ruled = (bound for bound in bounds_of(proposal.policy) if incumbent or bound.is_absolute)
    applying = (*ruled, *(_no_worse(proposal, now) if incumbent else ()))
    return Finding(
        version=version,
        evidence=str(paths[-1]) if paths else None,
        figures=now,
        gate=tuple(each for bound in applying for each in objections_to(bound, now, was)),
        others=tuple(each for c in proposal.conditions for each in c.objections(now)),
    )


def _on_trials(proposal: Proposal) -> Finding:
    runs = evidence.finished_runs(proposal) if proposal.version.build else []
    gates = evidence.gates_among(runs, proposal)
    fitting = [each for each in gates if not evidence.shortcomings(each, proposal)]
    if not (proposal.request.evidence or gates):
        return Finding(version=proposal.version, others=(_no_gate(proposal, runs),))
    chosen = evidence.given(proposal) if proposal.request.evidence else (fitting or gates)[-1]
    side, version = chosen.candidate, proposal.version
    if side.build and proposal.variant:  # the run knows more of its files than the suite does
        version = proposal.version_of(side.build)
    if gaps := evidence.shortcomings(chosen, proposal):
        message = f"{side.path} is not what today's suite asks for: {'; '.join(gaps)}"
        unfit = Objection("unmeasured", "unfit_evidence", message, proposal.next_run)
        return Finding(version=version, evidence=str(side.path), others=(unfit,))
    finding = _on_fit_trials(proposal, version, chosen, gates)
    more = _with_other_simulators(proposal, chosen, fitting) if chosen.simulator else ()
    return structs.replace(finding, others=(*finding.others, *more))


def _with_other_simulators(
    proposal: Proposal, chosen: Evidence, fitting: list[Evidence]
) -> Iterator[Objection]:
    """A suite is gated once for each of its simulators, and every one must ship."""
    newest = {each.simulator: each for each in fitting}
    for name in simulators_to_play(proposal.releases.written):
        if name != chosen.simulator:
            gate = newest.get(name)
            found = gate and _on_fit_trials(proposal, proposal.version, gate, fitting)
            for each in found.objections if found else (_no_gate(proposal),):
                yield structs.replace(each, message=f"with the simulator {name}, {each.message}")


def _on_fit_trials(
    proposal: Proposal, version: Version, chosen: Evidence, gates: list[Evidence]
) -> Finding:
    side = chosen.candidate
    card = score(subject := evidence.subject_of(chosen, proposal))
    other_verdicts = OtherVerdicts(subject, chosen, gates, proposal)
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
            *other_verdicts.later(),
        ),
        outvoted=[b.metric for b in card.bounds if b.outvoted and b.variant == side.variant],
        gate_changes=[*card.gate_changes, *other_verdicts.earlier()],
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
    if (before := chosen.baseline) and (bounds := _no_worse(proposal, now)):
        was = figures_of(before.path, before.variant, proposal.conditions, proposal.policy)
        yield from (each for bound in bounds for each in objections_to(bound, now, was))


def _no_worse(proposal: Proposal, now: Figures) -> list[Bound]:
    """Less those on an unknown metric, whose condition has an objection already."""
    return [bound for bound in proposal.no_worse if now.get(bound.metric) is not None]


def _provisional(card: Scorecard, proposal: Proposal) -> Iterator[Objection]:
    if card.provisional:
        message = "the verdict is provisional, since it counts a judge that is not calibrated"
        yield Objection("unmeasured", "provisional", message, proposal.command("status"))


def _no_gate(proposal: Proposal, runs: Sequence[Run] = ()) -> Objection:
    name, incumbent = proposal.version.name, proposal.incumbent
    what = f"gate of {name} against {incumbent.name}" if incumbent else f"run of {name}"
    changes = evidence.changes_since(runs[-1], proposal) if runs else {}
    message = f"there is no finished {what}"
    if changes:
        message += f". Since the newest one, {'; '.join(changes.values())}"
    if "code" in changes and not proposal.releases.written.sources:
        message += (
            ". Without `sources` in the suite, any tracked file counts as the agent's, apart from "
            "the suite's own and the data in `labels/`"
        )
    return Objection("unmeasured", "no_gate", message, proposal.next_run)
