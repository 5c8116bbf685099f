"""The scorecard of a subject."""

from collections.abc import Iterator

from msgspec.structs import replace

from shiphold.scorecard.bound_reasons import bound_reasons, result_of
from shiphold.scorecard.comparison import compare_variants
from shiphold.scorecard.figures import score_variant
from shiphold.scorecard.health import health_reasons, stop_reasons
from shiphold.scorecard.model import BoundResult, Reason, Scorecard, conclude, gravest_first
from shiphold.scorecard.rulings import rule_on
from shiphold.scorecard.subject import Subject


def score(subject: Subject, *, agent_calls: int = 0) -> Scorecard:
    if (baseline := subject.baseline) is None:
        shown, comparisons = list(subject.table.variants), []
        bounds = list(_bounds_alone(subject))
        found = list(_reasons_alone(subject, bounds))
    else:
        shown = [baseline, *subject.candidates]
        comparisons = [compare_variants(subject, baseline, name) for name in subject.candidates]
        bounds = [bound for each in comparisons for bound in each.bounds]
        found = [reason for each in comparisons for reason in each.reasons]
    reasons = gravest_first(found)
    is_unmeasured = any(reason.effect == "unmeasured" for reason in reasons)
    if is_unmeasured and subject.policy.gate.mode == "warn":
        message = "`mode: warn` does not excuse what could not be measured"
        reasons.append(Reason("note", "warn_does_not_apply", message))
    verdict, hold = conclude(reasons)
    return Scorecard(
        suite=subject.name,
        verdict=verdict,
        hold=hold,
        blocking=subject.policy.gate.mode == "block" or is_unmeasured,
        reasons=reasons,
        gate_changes=list(subject.gate_changes),
        exposure=subject.exposure,
        bounds=bounds,
        agent_calls=agent_calls,
        run_calls=sum(len(c.made) for c in subject.table.variants.values())
        if subject.has_agent
        else None,
        run=subject.run,
        grading=subject.grading,
        seconds=subject.seconds,
        policy=subject.policy,
        variants={name: score_variant(subject, subject.table.variants[name]) for name in shown},
        comparisons=comparisons,
    )


def _bounds_alone(subject: Subject) -> Iterator[BoundResult]:
    if subject.stop.code == "finished":
        for name, column in subject.table.variants.items():
            rulings = rule_on(subject, column.without_reruns(column.trials))
            yield from (result_of(ruling, name, last=True) for ruling in rulings)


def _reasons_alone(subject: Subject, bounds: list[BoundResult]) -> Iterator[Reason]:
    """What bounds and gaps say of each variant by itself. Low scores alone are no reason."""
    yield from stop_reasons(subject, enough=subject.stop.code == "finished")
    for name, column in subject.table.variants.items():
        tally = column.tally()
        found = list(health_reasons(subject, name, tally))
        if subject.run_policy is None and not bounds and tally.graded.any():  # a mere description
            found = [replace(reason, effect="note", next=None) for reason in found]
        found += bound_reasons([bound for bound in bounds if bound.variant == name], tally, None)
        yield from (replace(reason, variant=name) for reason in found)
