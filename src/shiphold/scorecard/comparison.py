"""One candidate against the baseline: the verdict, and the figures reported beside it."""

import math

import numpy as np
from msgspec.structs import replace

from shiphold.records.rows import Rows, total_cost
from shiphold.records.table import Column
from shiphold.scorecard.figures import case_scores
from shiphold.scorecard.metrics import BUILT_IN, OPERATIONS, Metric
from shiphold.scorecard.model import CaseChange, Comparison, Look, SetChange, Shortfall, conclude
from shiphold.scorecard.reasons.comparison import Wording, to_the_point
from shiphold.scorecard.reasons.left_out import objections, trust_reasons
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.views import Views
from shiphold.scorecard.weighing.finding import (
    FALSE_BLOCK_ON_DELTA,
    Finding,
    Sides,
    success,
)
from shiphold.scorecard.weighing.weighed import Weighed, weigh
from shiphold.stats import paired
from shiphold.stats.one_look import OneLook
from shiphold.stats.types import Estimate, Flags, Floats

MOST_LOOKS = 40


def compare_variants(views: Views, baseline: str, candidate: str) -> Comparison:
    subject = views.headline
    before, after = subject.table.variants[baseline], subject.table.variants[candidate]
    wording = _wording(subject, baseline, candidate)
    weighed, delta, lack = wording.weighed, wording.delta, wording.lack
    finding, reasons = weighed.finding, [*trust_reasons(views), *wording.reasons()]
    if views.whole:
        whole = _wording(views.whole, baseline, candidate)
        reasons += objections(views, reasons, whole.reasons())
        lack = lack or whole.lack
    reasons = to_the_point(reasons)
    verdict, hold = conclude(reasons)
    gains, losses = _flips(finding.counted)
    differences = finding.counted.differences[finding.counted.shared]
    compared = len(differences) > 0
    sequential = subject.gated and not subject.repeats.exact
    return Comparison(
        baseline=baseline,
        candidate=candidate,
        verdict=verdict or "hold",
        hold=hold,
        reasons=[replace(reason, variant=reason.variant or candidate) for reason in reasons],
        bounds=wording.bounds,
        change=wording.change,
        delta=delta,
        method="sequential" if sequential else "one_look",
        excluded_cases=subject.named(~weighed.scope.watched),
        cases=len(differences),
        rounds=finding.rounds,
        gains=subject.named(gains),
        losses=subject.named(losses),
        regressed_cases=subject.named(finding.regressed),
        suspect_cases=subject.named(finding.suspects),
        case_changes=_case_changes(subject, finding, gains | losses | weighed.scope.accepted),
        supported_margin=None if delta.low is None else max(0.0, -delta.low),
        shortfall=lack if hold == "undecided" else None,
        detectable_effect=_detectable_effect(finding.counted) if compared else None,
        mcnemar_p=paired.mcnemar(int(gains.sum()), int(losses.sum())) if compared else None,
        bootstrap=paired.bootstrap(differences, seed=subject.policy.seed)
        if compared
        else Estimate(),
        operations=_operations(before, after, len(subject.ids)),
        margin=finding.rules.max_pass_drop,
        trail=_trail(finding, delta),
        sets=_by_set(subject, finding.counted),
    )


def _wording(subject: Subject, baseline: str, candidate: str) -> Wording:
    weighed, columns = weigh(subject, baseline, candidate), subject.table.variants
    lack = _shortfall(weighed, columns[baseline], columns[candidate])
    return Wording(subject, baseline, candidate, weighed, _delta(weighed.finding), lack)


def _trail(finding: Finding, last: Estimate) -> list[Look]:
    if not (finding.bounds and finding.bounds.by_round):
        return []
    rise, fall = finding.bounds.by_round
    rounds = np.linspace(1, finding.rounds, min(finding.rounds, MOST_LOOKS)).round().astype(int)
    (least, low), (most, high) = rise.history(rounds), fall.history(rounds)
    figures = np.stack([(least - most) / 2, low, -high], axis=1).tolist()
    deltas = [*(Estimate(*each) for each in figures[:-1]), last]
    return list(map(Look, rounds.tolist(), deltas))


def _delta(finding: Finding) -> Estimate:
    if finding.bounds is None:
        return Estimate(finding.delta)
    low, high = finding.bounds.rise.lower_bound(), -finding.bounds.fall.lower_bound()
    return Estimate(finding.delta, low, high)


def _shortfall(weighed: Weighed, before: Column, after: Column) -> Shortfall | None:
    finding, more = weighed.finding, weighed.shortfall
    if not 0 < more < math.inf:
        return None
    sides = (before, finding.counted.before), (after, finding.counted.after)
    trials, cost = 0, 0.0
    for column, counted in sides:
        needed = math.ceil(more * int(counted.tried.sum()))
        spent = total_cost(column.attempts)
        trials += needed
        cost += math.nan if spent is None else needed * spent / len(column.trials)
    return Shortfall(trials, None if math.isnan(cost) else cost)


def _flips(sides: Sides) -> tuple[Flags, Flags]:
    """The cases whose majority went from failing to succeeding, and the other way."""
    before, after = success(sides.before), success(sides.after)
    return (
        sides.shared & (before < 0.5) & (after > 0.5),
        sides.shared & (before > 0.5) & (after < 0.5),
    )


def _by_set(subject: Subject, sides: Sides) -> dict[str, SetChange]:
    found = {}
    for name, members in subject.sets.items():
        if len(cases := np.array(members)[sides.shared[members]]):
            gains, losses = (int(flips[cases].sum()) for flips in _flips(sides))
            change = paired.bootstrap(sides.differences[cases], seed=subject.policy.seed)
            found[name] = SetChange(
                len(cases), gains, losses, paired.mcnemar(gains, losses), change
            )
    return found


def _case_changes(subject: Subject, finding: Finding, flipped: Flags) -> dict[str, CaseChange]:
    listed = np.flatnonzero(flipped | finding.regressed | finding.suspects)
    sides = (case_scores(side, listed) for side in (finding.singles.before, finding.singles.after))
    return dict(zip(subject.named(listed), map(CaseChange, *sides), strict=True))


def _detectable_effect(sides: Sides) -> float:
    b, a = sides.before[sides.shared], sides.after[sides.shared]
    look = OneLook(b.passed, b.known, a.passed, a.known, alpha=FALSE_BLOCK_ON_DELTA)
    return look.detectable_effect()


def _operations(before: Column, after: Column, cases: int) -> dict[str, Estimate]:
    sides = [column.without_reruns(column.trials) for column in (before, after)]
    return {
        name: paired.relative_change(*(_per_case(BUILT_IN[metric], rows, cases) for rows in sides))
        for name, metric in OPERATIONS.items()
    }


def _per_case(metric: Metric, rows: Rows, cases: int) -> Floats:
    """Each case's mean, over the trials that reported the metric."""
    totals, trials = metric.by_case(rows, cases)
    return np.where(trials > 0, totals / np.maximum(trials, 1), np.nan)
