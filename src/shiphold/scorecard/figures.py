"""The figures of one variant."""

from collections.abc import Callable

import numpy as np

from shiphold.records.marks import Mark, Tally
from shiphold.records.table import COUNTERS, Column, Rows, count_outcomes, total_cost
from shiphold.scorecard.metrics import BUILT_IN, metric_named, quantiles
from shiphold.scorecard.model import CaseScore, CategoryScore, Spread, VariantScore
from shiphold.scorecard.subject import Subject
from shiphold.stats import rates
from shiphold.stats.types import Counts, Estimate, Floats

MAX_K = 1000


def score_variant(subject: Subject, column: Column) -> VariantScore:
    tally, trials = column.tally(), column.without_reruns(column.trials)
    tried, passes = int(tally.tried.sum()), int(tally.passed.sum())
    cost = total_cost(column.without_reruns(column.attempts))
    metrics = [*BUILT_IN, *subject.policy.named_metrics]
    return VariantScore(
        cases=int((tally.tried > 0).sum()),
        trials=len(column.trials),
        reruns=len(column.trials) - tried,
        stored=len(column.attempts) - len(column.made),
        outcomes=count_outcomes(column.attempts),
        pass_rate=rates.pass_rate(tally.passed, tally.graded),
        success_rate=rates.pass_rate(tally.passed, tally.known),
        finished_rate=tally.finished / tried if tried else None,
        check_errors=tally.check_errors,
        pass_at_k=_by_k(rates.pass_at_k, tally),
        pass_pow_k=_by_k(rates.pass_pow_k, tally),
        noise_band=_noise_band(trials),
        categories=_categories(subject, tally),
        flaky_cases=subject.named((tally.passed > 0) & (tally.passed < tally.graded)),
        missed_cases=_missed(subject, tally),
        cost_usd=0.0 if cost is not None and not len(column.made) else total_cost(column.made),
        cost_per_success_usd=cost / passes if cost is not None and passes else None,
        counters={name: _spread(trials[name]) for name in COUNTERS},
        metrics={name: metric_named(name, trials).estimate(trials) for name in metrics},
        models=sorted(column.models),
    )


def case_scores(tally: Tally, cases: Counts) -> list[CaseScore]:
    return list(map(CaseScore, tally.passed[cases].tolist(), tally.known[cases].tolist()))


def _by_k(
    figure: Callable[[Counts, Counts, int], list[Estimate]], tally: Tally
) -> dict[str, Estimate]:
    return {str(k): value for k, value in enumerate(figure(tally.passed, tally.graded, MAX_K), 1)}


def _categories(subject: Subject, tally: Tally) -> dict[str, CategoryScore]:
    parts = {name: tally[np.array(members)] for name, members in subject.categories.items()}
    return {
        name: CategoryScore(
            cases=int((part.tried > 0).sum()),
            trials=int(part.tried.sum()),
            pass_rate=rates.pass_rate(part.passed, part.graded),
        )
        for name, part in parts.items()
        if part.tried.any()
    }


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
