"""One candidate against the baseline: the verdict, and the figures reported beside it."""

import math

import numpy as np
from msgspec.structs import replace

from shiphold.records.table import Column, total_cost
from shiphold.scorecard.figures import case_scores
from shiphold.scorecard.finding import (
    FALSE_BLOCK_ON_DELTA,
    Finding,
    Sides,
    success,
    weigh_results,
    weigh_rounds,
)
from shiphold.scorecard.model import CaseChange, Change, Comparison, Shortfall, conclude
from shiphold.scorecard.subject import Subject
from shiphold.scorecard.verdict import give_reasons
from shiphold.stats import paired
from shiphold.stats.one_look import OneLook
from shiphold.stats.types import Estimate, Flags, Floats


def compare_variants(subject: Subject, baseline: str, candidate: str) -> Comparison:
    before, after = subject.table.variants[baseline], subject.table.variants[candidate]
    finding = _weigh(subject, before, after)
    delta, lack = _delta(finding), _shortfall(finding, before, after)
    reasons = give_reasons(subject, (baseline, candidate), finding, delta, lack)
    verdict, hold = conclude(reasons)
    gains, losses = _flips(finding.counted)
    differences = finding.counted.differences[finding.counted.shared]
    compared = len(differences) > 0
    sequential = subject.gated and subject.repeats and not subject.repeats.exact
    return Comparison(
        baseline=baseline,
        candidate=candidate,
        verdict=verdict or "hold",
        hold=hold,
        reasons=[replace(reason, variant=reason.variant or candidate) for reason in reasons],
        change=_change(delta),
        delta=delta,
        method="sequential" if sequential else "one_look",
        cases=len(differences),
        rounds=finding.rounds,
        gains=subject.named(gains),
        losses=subject.named(losses),
        regressed_cases=subject.named(finding.regressed),
        suspect_cases=subject.named(finding.suspects),
        case_changes=_case_changes(subject, finding, gains | losses),
        supported_margin=None if delta.low is None else max(0.0, -delta.low),
        shortfall=lack if hold == "undecided" else None,
        detectable_effect=_detectable_effect(finding.counted) if compared else None,
        mcnemar_p=paired.mcnemar(int(gains.sum()), int(losses.sum())) if compared else None,
        bootstrap=paired.bootstrap(differences, seed=subject.policy.seed)
        if compared
        else Estimate(),
        operations=_operations(before, after, len(subject.ids)),
    )


def _weigh(subject: Subject, before: Column, after: Column) -> Finding:
    rules, candidates = subject.policy.gate, len(subject.candidates)
    if subject.gated and subject.repeats:
        return weigh_rounds(
            before.grid(), after.grid(), repeats=subject.repeats, rules=rules, candidates=candidates
        )
    return weigh_results(
        before.tally(),
        after.tally(),
        rules=rules,
        candidates=candidates,
        single_trial=subject.single_trial,
    )


def _delta(finding: Finding) -> Estimate:
    if finding.bounds is None:
        return Estimate(finding.delta)
    low, high = finding.bounds.rise.lower_bound(), -finding.bounds.fall.lower_bound()
    return Estimate(finding.delta, low, high)


def _change(delta: Estimate) -> Change:
    if delta.low is not None and delta.low > 0:
        return "better"
    return "worse" if delta.high is not None and delta.high < 0 else "indistinguishable"


def _shortfall(finding: Finding, before: Column, after: Column) -> Shortfall | None:
    more = min(finding.to_ship, finding.to_block)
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


def _case_changes(subject: Subject, finding: Finding, flipped: Flags) -> dict[str, CaseChange]:
    listed = np.flatnonzero(flipped | finding.regressed | finding.suspects)
    sides = (case_scores(side, listed) for side in (finding.singles.before, finding.singles.after))
    return dict(zip(subject.named(listed), map(CaseChange, *sides), strict=True))


def _detectable_effect(sides: Sides) -> float:
    b, a = sides.before[sides.shared], sides.after[sides.shared]
    look = OneLook(b.passed, b.known, a.passed, a.known, alpha=FALSE_BLOCK_ON_DELTA)
    return look.detectable_effect()


def _operations(before: Column, after: Column, cases: int) -> dict[str, Estimate]:
    was, now = _per_case(before, cases), _per_case(after, cases)
    return {name: paired.relative_change(was[name], now[name]) for name in was}


def _per_case(column: Column, cases: int) -> dict[str, Floats]:
    """Each case's mean of each counter, over the trials that reported it."""
    rows = column.without_reruns(column.trials)

    def mean(values: Floats) -> Floats:
        known = ~np.isnan(values)
        trials = np.bincount(rows["case"][known], minlength=cases)
        totals = np.bincount(rows["case"][known], values[known], minlength=cases)
        return np.where(trials > 0, totals / np.maximum(trials, 1), np.nan)

    tokens = rows["tokens_input"] + np.nan_to_num(rows["tokens_cached"]) + rows["tokens_output"]
    plain = {name: mean(rows[name]) for name in ("cost_usd", "latency_ms", "tool_calls")}
    return {**plain, "tokens": mean(tokens)}
