"""Does a version serve in time, and would it be promoted? No alias moves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from shiphold.errors import ShipholdError
from shiphold.gating.loop import play
from shiphold.gating.options import Options
from shiphold.records.audit_entry import Objection
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.registry.releases import Releases
from shiphold.release.check import Finding, check
from shiphold.release.conditions import Condition
from shiphold.release.promotion import annotate, refuse, status_of
from shiphold.release.proposal import Proposal, Request
from shiphold.suite.simulators import simulators_to_play
from shiphold.wording import count

_CALLS = 10


class Step(Struct, frozen=True):
    result: Literal["PASS", "FAIL", "SKIP"]
    reason: str
    objections: Sequence[Objection] = ()
    blocking: bool = True
    """False for a pass that only `mode: warn` allows."""


class Validation(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/validation@1"
    suite: str
    alias: str
    version: str | None
    serving: Step
    gate: Step
    gate_changes: Sequence[str] = ()

    def exit_status(self) -> int:
        steps = (step for step in (self.serving, self.gate) if step.blocking)
        return status_of(each for step in steps for each in step.objections)


def validate(suite: Path, request: Request) -> Validation:
    releases = Releases(suite)
    with releases.locked():
        proposal = Proposal(releases, request)
        finding = check(proposal)
    gate, serving = _gate(proposal, finding), _serving(proposal, finding)
    if objections := (*serving.objections, *(gate.objections if gate.blocking else ())):
        refuse(proposal, finding, "validate", objections)
    if finding.version and not proposal.is_in_place:
        warned = "" if gate.blocking else " (not blocking)"
        annotate(proposal, finding, f"serving {serving.result}, gate {gate.result}{warned}")
    name = finding.version.name if finding.version else request.version
    return Validation(
        suite=releases.suite,
        alias=request.alias,
        version=name,
        serving=serving,
        gate=gate,
        gate_changes=finding.gate_changes,
    )


def _gate(proposal: Proposal, finding: Finding) -> Step:
    objections, alias, incumbent = finding.objections, proposal.request.alias, proposal.incumbent
    effects = {each.effect for each in objections}
    if not objections and proposal.is_in_place:
        return Step("SKIP", f"{alias} already points to it, so there is nothing to compare")
    if not objections:
        shown = f"it ships against {incumbent.name}" if incumbent else "it is within its own bounds"
        outvoted = f"; outvoted, so not blocking: {', '.join(finding.outvoted)}"
        return Step("PASS", shown + outvoted if finding.outvoted else shown)
    if proposal.policy.gate.mode == "warn" and not finding.others and "unmeasured" not in effects:
        reason = "not blocking, under `mode: warn`. `promote` would still refuse it"
        return Step("PASS", reason, objections, blocking=False)
    if effects == {"unmeasured"}:
        return Step("SKIP", "it could not be evaluated", objections)
    return Step("FAIL", f"it may not become {alias}", objections)


def _serving(proposal: Proposal, finding: Finding) -> Step:
    limit, build = (
        proposal.releases.written.release.max_latency,
        finding.version.build if finding.version else None,
    )
    tree = proposal.tree if build and proposal.has_agent else None
    variant = tree.variant_that_is(build) if build and tree else None
    if variant is None:
        return _not_called("it is not a variant of the suite in this working tree", limit)
    try:
        simulator = simulators_to_play(proposal.releases.written)[0]
        options = Options(
            purpose="validate", variant=(variant,), sample=_CALLS, repeats=1, simulator=simulator
        )
        card = play("run", proposal.releases.path, options)
    except ShipholdError as error:
        failure = Objection("block", "not_serving", Secrets().scrub_text(str(error)))
        return Step("FAIL", "it could not be called", [failure])
    scores = card.variants[variant]
    figures = {name: each.value for name, each in scores.metrics.items()}
    asked = ["answer_rate >= 1", *([f"latency_p95 <= {limit}"] if limit else [])]
    objections = [each for text in asked for each in Condition.parse(text).objections(figures)]
    p95 = figures["latency_p95"]
    seen = count(scores.trials, "trial") + ("" if p95 is None else f", p95 {p95 * 1000:,.0f} ms")
    if objections:
        return Step("FAIL", f"{seen}, in {card.run}", objections)
    if limit is None:
        return Step("SKIP", f"it answers ({seen}), but no `release.max_latency` is set")
    return Step("PASS", f"{seen}, within {limit:g} s")


def _not_called(reason: str, limit: float | None) -> Step:
    """A limit that is set and cannot be checked does not pass."""
    unchecked = Objection(
        "unmeasured", "latency_unchecked", "`release.max_latency` was not checked"
    )
    return Step("SKIP", reason, [unchecked] if limit else [])
