"""The scorecard of a subject."""

from collections.abc import Iterator

from msgspec.structs import replace

from shiphold.scorecard.comparison import compare_variants
from shiphold.scorecard.figures import score_variant
from shiphold.scorecard.model import (
    BoundResult,
    Comparison,
    Reason,
    Scorecard,
    VariantScore,
    conclude,
    gravest_first,
)
from shiphold.scorecard.reasons.bounds import bound_reasons, result_of, unbounded_rises
from shiphold.scorecard.reasons.health import health_reasons, repeats_note, stop_reasons
from shiphold.scorecard.reasons.left_out import objections, trust_reasons
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.trust.judges import corrected_pass_rate, judge_scores
from shiphold.scorecard.trust.model import Build, RunConditions, Spend
from shiphold.scorecard.trust.safeguards import Facts, safeguards_of, validated_of, validity_of
from shiphold.scorecard.views import Views, views_of
from shiphold.scorecard.weighing.rulings import rule_on


def score(subject: Subject, *, agent_calls: int = 0) -> Scorecard:
    views = views_of(subject)
    comparisons, bounds, found = _decide(views)
    variants = _variant_scores(views)
    reasons = gravest_first([*found, *unbounded_rises(comparisons, variants, subject.policy)])
    is_unmeasured = any(reason.effect == "unmeasured" for reason in reasons)
    if is_unmeasured and subject.policy.gate.mode == "warn":
        message = "`mode: warn` does not excuse what could not be measured"
        reasons.append(Reason("note", "warn_does_not_apply", message))
    if repeated := sum(run.repeated_attempts for run in subject.manifests):
        reasons.append(repeats_note(repeated))
    verdict, hold = conclude(reasons)
    facts = Facts(views, variants, comparisons)
    made = sum(len(column.made) for column in subject.table.variants.values())
    return Scorecard(
        suite=subject.name,
        verdict=verdict,
        hold=hold,
        blocking=subject.policy.gate.mode == "block" or is_unmeasured,
        provisional=any(each.counts and each.shortfalls for each in views.standings.values()),
        reasons=reasons,
        gate_changes=list(subject.gate_changes),
        exposure=subject.exposure,
        bounds=bounds,
        agent_calls=agent_calls,
        run_calls=made + repeated if subject.has_agent else None,
        repeated_attempts=repeated,
        run=subject.run,
        grading=subject.grading,
        seconds=subject.seconds,
        policy=subject.policy,
        variants=variants,
        comparisons=comparisons,
        judges=judge_scores(views),
        left_out=views.headline.left_out,
        safeguards=safeguards_of(facts),
        validated=validated_of(facts),
        validity=validity_of(views),
        spend=_spend(subject, variants),
        conditions=_conditions(subject),
        sources={name: subject.origins.get(name, []) for name in variants},
    )


def _decide(views: Views) -> tuple[list[Comparison], list[BoundResult], list[Reason]]:
    subject = views.headline
    if (baseline := subject.baseline) is not None:
        comparisons = [compare_variants(views, baseline, name) for name in subject.candidates]
        bounds = [bound for each in comparisons for bound in each.bounds]
        return comparisons, bounds, [reason for each in comparisons for reason in each.reasons]
    bounds = list(_bounds_alone(subject))
    reasons = [*trust_reasons(views), *_reasons_alone(subject, bounds)]
    if whole := views.whole:
        reasons += objections(views, reasons, [*_reasons_alone(whole, [*_bounds_alone(whole)])])
    return [], bounds, reasons


def _variant_scores(views: Views) -> dict[str, VariantScore]:
    subject, columns = views.headline, views.headline.table.variants
    shown = columns if subject.baseline is None else [subject.baseline, *subject.candidates]
    return {
        name: score_variant(subject, columns[name], corrected_pass_rate(views, columns[name]))
        for name in shown
    }


def _spend(subject: Subject, variants: dict[str, VariantScore]) -> Spend:
    def total(costs: list[float | None]) -> float | None:
        return sum(filter(None, costs), 0.0) if costs and None not in costs else None

    overhead = subject.table.overhead()
    agents = total([variant.cost_usd for variant in variants.values()])
    judges = total([overhead.judges[name].cost_usd for name in subject.judges])
    return Spend(agents, judges, overhead.simulator_usd)


def _conditions(subject: Subject) -> RunConditions | None:
    if not subject.manifests:
        return None
    from shiphold.runner.conditions import version_id  # which results files need not load

    last = subject.manifests[-1]
    return RunConditions(
        shiphold=last.shiphold,
        started=last.started,
        repeats=last.repeats,
        variants={
            name: Build(info.kind, info.model, info.code.commit, info.code.dirty, version_id(info))
            for name, info in subject.builds.items()
        },
        simulator=last.conditions.simulator,
        imports=last.declared.imports,
    )


def _bounds_alone(subject: Subject) -> Iterator[BoundResult]:
    if subject.stop.code == "finished":
        for name, column in subject.table.variants.items():
            rulings = rule_on(subject, subject.headline_rows(column.without_reruns(column.trials)))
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
