"""Metrics. Each gives every trial a term, NaN where it has none, and is the mean of the terms.

Totals, ratios and quantiles get terms by linearisation, so that one interval and one paired test
serve them all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shiphold.records.marks import Mark
from shiphold.records.rows import Rows, answered, named_values
from shiphold.stats import rates
from shiphold.stats.types import Counts, Estimate, Flags, Floats

Terms = Callable[[Rows], Floats]


@dataclass(frozen=True)
class Metric:
    terms: Terms
    is_rate: bool = False
    """Each term is 0 or 1, and the cases weigh alike."""
    is_linearised: bool = False
    is_everywhere: bool = True
    """Whether every case has it. A check or a score may belong to some cases only."""

    def by_case(self, rows: Rows, size: int = 0) -> tuple[Floats, Counts]:
        """Each case's total of the terms that are known, and their number."""
        terms = self.terms(rows)
        known, cases = ~np.isnan(terms), rows["case"].astype(np.intp)
        if not known.all():
            cases, terms = cases[known], terms[known]
        totals = np.asarray(np.bincount(cases, terms, minlength=size), float)
        return totals, np.bincount(cases, minlength=size)

    def estimate(self, rows: Rows) -> Estimate:
        totals, sizes = self.by_case(rows)
        if not sizes.any():
            return Estimate()
        return (
            rates.pass_rate(totals, sizes) if self.is_rate else rates.clustered_mean(totals, sizes)
        )

    def mean(self, rows: Rows) -> float | None:
        known = (terms := self.terms(rows))[~np.isnan(terms)]
        return float(known.mean()) if len(known) else None

    def missing(self, rows: Rows, *others: Rows) -> int:
        """How many of the graded trials should have a value, and have none."""
        expected = rows["mark"] <= Mark.FAILED
        if not self.is_everywhere:
            having = [side["case"][~np.isnan(self.terms(side))] for side in (rows, *others)]
            expected &= np.isin(rows["case"], np.concatenate(having))
        return int(np.isnan(self.terms(rows)[expected]).sum())


def metric_named(name: str, *sides: Rows) -> Metric:
    """A built-in metric, or else the check or score of that name in these rows."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    values = np.concatenate([named_values(rows, name) for rows in sides])
    is_rate = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
    return Metric(lambda rows: named_values(rows, name), is_rate=is_rate, is_everywhere=False)


def _share(of: Callable[[Rows], Flags], among: Callable[[Rows], Flags] | None = None) -> Metric:
    def terms(rows: Rows) -> Floats:
        return np.where(among(rows) if among else True, of(rows), np.nan)

    return Metric(terms, is_rate=True)


def _total(values: Terms) -> Metric:
    def terms(rows: Rows) -> Floats:
        return np.asarray((found := values(rows)) * (~np.isnan(found)).sum())

    return Metric(terms, is_linearised=True)


def _ratio(above: Terms, below: Terms) -> Metric:
    def terms(rows: Rows) -> Floats:
        top, bottom = above(rows), below(rows)
        known = ~np.isnan(top + bottom)
        if not bottom[known].any():
            return np.full(len(rows), np.nan)
        ratio = top[known].sum() / bottom[known].sum()
        return np.asarray(ratio + (top - ratio * bottom) / bottom[known].mean())

    return Metric(terms, is_linearised=True)


def _quantile(values: Terms, level: float) -> Metric:
    def terms(rows: Rows) -> Floats:
        found = values(rows)
        known = found[~np.isnan(found)]
        if not len(known):
            return found
        step = min(1 - level, 0.1)
        below, at, above = quantiles(known, [level - step, level, level + step])
        excess = np.where(np.isnan(found), np.nan, found > at) - (known > at).mean()
        return np.asarray(at + excess * (above - below) / (2 * step))

    return Metric(terms, is_linearised=True)


def quantiles(values: Floats, levels: list[float]) -> list[float]:
    positions = np.array(levels) * (len(values) - 1)
    return list(np.interp(positions, np.arange(len(values)), np.sort(values)).tolist())


def _passed(rows: Rows) -> Flags:
    return np.asarray(rows["mark"] == Mark.PASSED)


def _cost(rows: Rows) -> Floats:
    return rows["cost_usd"]


def _cached(rows: Rows) -> Floats:
    return rows["tokens_cached"]


def _prompt(rows: Rows) -> Floats:
    """An agent that reports no cached tokens has them all in `tokens_input`."""
    return np.asarray(rows["tokens_input"] + np.where(np.isnan(_cached(rows)), 0, _cached(rows)))


def _tokens(rows: Rows) -> Floats:
    return np.asarray(_prompt(rows) + rows["tokens_output"])


def _seconds(rows: Rows) -> Floats:
    """The time to a provider's refusal is not the agent's."""
    return np.where(rows["mark"] == Mark.UNMEASURED, np.nan, rows["latency_ms"] / 1000)


BUILT_IN = {
    "pass_rate": _share(_passed, among=lambda rows: rows["mark"] <= Mark.FAILED_AND_ERRED),
    "success_rate": _share(_passed, among=lambda rows: rows["mark"] <= Mark.UNFINISHED),
    "answer_rate": _share(answered),
    "error_rate": _share(lambda rows: ~answered(rows)),
    "usage_reported_rate": _share(lambda rows: ~np.isnan(_tokens(rows)), among=answered),
    "cache_hit_rate": _ratio(_cached, _prompt),
    "cost_usd": _total(_cost),
    "cost_per_answer": Metric(_cost),
    "cost_per_success": _ratio(_cost, lambda rows: _passed(rows).astype(float)),
    "tokens_total": _total(_tokens),
    "prompt_tokens_total": _total(_prompt),
    "completion_tokens_total": _total(lambda rows: rows["tokens_output"]),
    "tokens_per_answer": Metric(_tokens),
    "latency_mean": Metric(_seconds),
    "latency_p50": _quantile(_seconds, 0.5),
    "latency_p90": _quantile(_seconds, 0.9),
    "latency_p95": _quantile(_seconds, 0.95),
    "tool_calls_per_answer": Metric(lambda rows: rows["tool_calls"]),
}

OPERATIONS = {
    "cost_usd": "cost_per_answer",
    "tokens": "tokens_per_answer",
    "latency_ms": "latency_mean",
    "tool_calls": "tool_calls_per_answer",
}
"""The metric behind each relative change that a comparison reports."""
