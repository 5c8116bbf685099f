"""The scorecard of a subject."""

from collections.abc import Iterator

from msgspec.structs import replace

from shiphold.scorecard.bounds import threshold_reasons
from shiphold.scorecard.comparison import compare_variants
from shiphold.scorecard.figures import score_variant
from shiphold.scorecard.health import health_reasons, stop_reasons
from shiphold.scorecard.model import Reason, Scorecard, conclude, gravest_first
from shiphold.scorecard.subject import Subject


def score(subject: Subject, *, agent_calls: int = 0) -> Scorecard:
    if (baseline := subject.baseline) is None:
        shown, comparisons = list(subject.table.variants), []
        reasons = gravest_first(_without_comparison(subject))
    else:
        shown = [baseline, *subject.candidates]
        comparisons = [compare_variants(subject, baseline, name) for name in subject.candidates]
        reasons = gravest_first(reason for each in comparisons for reason in each.reasons)
    verdict, hold = conclude(reasons)
    return Scorecard(
        suite=subject.name,
        verdict=verdict,
        hold=hold,
        reasons=reasons,
        agent_calls=agent_calls,
        run=subject.run,
        grading=subject.grading,
        seconds=subject.seconds,
        policy=subject.policy,
        variants={name: score_variant(subject, subject.table.variants[name]) for name in shown},
        comparisons=comparisons,
    )


def _without_comparison(subject: Subject) -> Iterator[Reason]:
    """What bounds and gaps say of each variant by itself. Low scores alone are no reason."""
    whole = subject.stop.code == "finished"
    yield from stop_reasons(subject, enough=whole)
    for name, column in subject.table.variants.items():
        tally = column.tally()
        found = list(health_reasons(subject, name, tally))
        if subject.run is None and tally.graded.any():  # results from outside are only described
            found = [replace(reason, effect="note", next=None) for reason in found]
        if whole:
            found += threshold_reasons(subject.policy.threshold, tally, last=True)
        yield from (replace(reason, variant=name) for reason in found)
