"""The figures of one variant."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from shiphold.records.marks import Mark, Tally
from shiphold.records.rows import COUNTERS, Rows, count_outcomes, total_cost
from shiphold.records.table import Column
from shiphold.scorecard.metrics import BUILT_IN, metric_named, quantiles
from shiphold.scorecard.model import CaseScore, CategoryScore, Spread, VariantScore
from shiphold.scorecard.subject import Subject
from shiphold.stats import rates
from shiphold.stats.types import Counts, Estimate, Floats
from shiphold.wording import percent, some

K = TypeVar("K")

MAX_K = 1000
LEAST_TRAFFIC = 0.9
_OPERATIONS = (
    *("cost_per_answer", "cost_per_success", "latency_p50", "latency_p90", "tokens_per_answer"),
    *("cache_hit_rate", "tool_calls_per_answer", "error_rate"),
)


def score_variant(subject: Subject, column: Column, corrected: Estimate | None) -> VariantScore:
    """The rates are of the headline's cases. Counts, costs and lists of cases are of all."""
    tally, trials = column.tally(), column.without_reruns(column.trials)
    counted, headline = tally.only(subject.in_headline), subject.headline_rows(trials)
    tried, passes = int(tally.tried.sum()), int(tally.passed.sum())
    cost = total_cost(column.without_reruns(column.attempts)) if counted.graded.any() else None
    metrics = [*BUILT_IN, *subject.policy.named_metrics]
    return VariantScore(
        cases=int((tally.tried > 0).sum()),
        trials=len(column.trials),
        reruns=len(column.trials) - tried,
        stored=len(column.attempts) - len(column.made),
        outcomes=count_outcomes(column.attempts),
        pass_rate=rates.pass_rate(counted.passed, counted.graded),
        success_rate=rates.pass_rate(counted.passed, counted.known),
        finished_rate=tally.finished / tried if tried else None,
        check_errors=tally.check_errors,
        pass_at_k=_by_k(rates.pass_at_k, counted),
        pass_pow_k=_by_k(rates.pass_pow_k, counted),
        noise_band=_noise_band(headline),
        categories=_categories(subject, counted, headline),
        flaky_cases=subject.named((tally.passed > 0) & (tally.passed < tally.graded)),
        missed_cases=_missed(subject, tally),
        cost_usd=0.0 if cost is not None and not len(column.made) else total_cost(column.made),
        cost_per_success_usd=cost / passes if cost is not None and passes else None,
        counters={name: _spread(trials[name]) for name in COUNTERS},
        metrics={name: metric_named(name, headline).estimate(headline) for name in metrics},
        models=sorted(column.models),
        sets=_parts(subject.sets, counted, headline),
        quality=None if quality_gap(subject) else _quality(subject, counted),
        corrected_pass_rate=corrected,
    )


def case_scores(tally: Tally, cases: Counts) -> list[CaseScore]:
    return list(map(CaseScore, tally.passed[cases].tolist(), tally.known[cases].tolist()))


def _by_k(
    figure: Callable[[Counts, Counts, int], list[Estimate]], tally: Tally
) -> dict[str, Estimate]:
    return {str(k): value for k, value in enumerate(figure(tally.passed, tally.graded, MAX_K), 1)}


def _categories(subject: Subject, tally: Tally, trials: Rows) -> dict[str, CategoryScore]:
    """The sets answer different questions, so a category that mixes them is also given by set."""
    found = _parts(subject.categories, tally, trials)
    by_set = _parts(subject.mixed_categories, tally, trials)
    for (category, name), part in by_set.items():
        found[category] = replace(found[category], sets=found[category].sets | {name: part})
    return found


def _parts(groups: dict[K, list[int]], tally: Tally, trials: Rows) -> dict[K, CategoryScore]:
    if not groups:
        return {}
    group_of = np.full(len(tally.counts), len(groups))
    for place, members in enumerate(groups.values()):
        group_of[members] = place
    order = np.argsort(group_of[trials["case"]], kind="stable")
    ends = np.cumsum(np.bincount(group_of[trials["case"]], minlength=len(groups)))
    return {
        name: _part(tally[np.array(members)], trials.at(rows))
        for (name, members), rows in zip(groups.items(), np.split(order, ends), strict=False)
        if len(rows)
    }


def _part(tally: Tally, trials: Rows) -> CategoryScore:
    by_k = rates.pass_pow_k(tally.passed, tally.graded, MAX_K)
    return CategoryScore(
        cases=int((tally.tried > 0).sum()),
        trials=int(tally.tried.sum()),
        pass_rate=rates.pass_rate(tally.passed, tally.graded),
        k=len(by_k),
        pass_pow_k=by_k[-1] if by_k else Estimate(),
        noise_band=_noise_band(trials),
        operations={name: BUILT_IN[name].mean(trials) for name in _OPERATIONS},
    )


def quality_gap(subject: Subject) -> str | None:
    """Why no figure may be called quality."""
    if not (members := subject.sets.get("quality_estimate")):
        return "no case is in the quality-estimate set"
    shares = subject.declared.shares
    present = {subject.cases[subject.ids[m]].category for m in members if subject.in_headline[m]}
    if unweighted := sorted(name or "(none)" for name in present if name not in shares):
        return f"no share of traffic is declared for the category {some(unweighted)}"
    if absent := [name for name, share in shares.items() if share and name not in present]:
        return f"the quality-estimate set has no case of {some(absent)}"
    if sum(shares.values()) < LEAST_TRAFFIC:
        return f"the declared shares cover only {percent(sum(shares.values()))} of the traffic"
    return None


def _quality(subject: Subject, tally: Tally) -> Estimate:
    shares = {name: share for name, share in subject.declared.shares.items() if share}
    in_set = subject.sets["quality_estimate"]
    parts = (tally[np.intersect1d(subject.categories[name], in_set)] for name in shares)
    weights = [share / sum(shares.values()) for share in shares.values()]
    return rates.weighted_sum(
        [rates.pass_rate(each.passed, each.graded) for each in parts], weights
    )


def _missed(subject: Subject, tally: Tally) -> dict[str, CaseScore]:
    missed = np.flatnonzero(tally.passed < tally.known)
    worst_first = missed[np.argsort(tally.passed[missed] / tally.known[missed], kind="stable")]
    return dict(zip(subject.named(worst_first), case_scores(tally, worst_first), strict=True))


def _noise_band(trials: Rows) -> float | None:
    """The spread of the pass rate between rounds that graded every case, from three on."""
    graded = trials["mark"] <= Mark.FAILED_AND_ERRED
    _, rounds, sizes = np.unique(trials["trial"][graded], return_inverse=True, return_counts=True)
    passes = np.bincount(rounds, trials["mark"][graded] == Mark.PASSED)
    whole = sizes == np.count_nonzero(np.bincount(trials["case"][graded]))
    return float(np.ptp(passes[whole] / sizes[whole])) if whole.sum() >= 3 else None


def _spread(values: Floats) -> Spread | None:
    known = values[~np.isnan(values)]
    if not (n := len(known)):
        return None
    p50, p90 = quantiles(known, [0.5, 0.9])
    return Spread(n=n, total=float(known.sum()), mean=float(known.mean()), p50=p50, p90=p90)
