"""Cost, time, tokens and errors by category, each beside its budget."""

from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct

from shiphold.render.outline import Outline
from shiphold.render.sheet import UNKNOWN, Grid
from shiphold.render.tables import duration
from shiphold.scorecard.model import BoundResult, Scorecard
from shiphold.stats.types import Estimate
from shiphold.wording import dollars, percent

_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "cost_per_answer": ("Cost a trial", dollars),
    "cost_per_success": ("Cost a success", dollars),
    "latency_p50": ("Latency p50", duration),
    "latency_p90": ("Latency p90", duration),
    "tokens_per_answer": ("Tokens", "{:,.0f}".format),
    "cache_hit_rate": ("Cache hits", percent),
    "tool_calls_per_answer": ("Tool calls", "{:.2f}".format),
    "error_rate": ("Errors", percent),
}


class Figure(Struct, frozen=True):
    text: str
    interval: str | None
    budget: str | None
    standing: str | None


class Row(Struct, frozen=True):
    category: str | None
    variant: str
    trials: int
    figures: list[Figure]


class Operations(Struct, frozen=True):
    columns: list[str]
    groups: list[list[Row]]
    endings: Grid


def operations_of(card: Scorecard, categories: list[str]) -> Operations:
    variants = card.variants.values()
    metrics = [m for m in _COLUMNS if any(v.metrics[m].value is not None for v in variants)]
    groups = [list(_rows(card, category, metrics)) for category in (*categories, None)]
    return Operations([_COLUMNS[metric][0] for metric in metrics], groups, _endings(card))


def _rows(card: Scorecard, category: str | None, metrics: list[str]) -> Iterator[Row]:
    budgets = {
        (b.variant, b.metric): b
        for b in card.bounds
        if b.source == "budget" and b.category == category
    }
    for name, variant in card.variants.items():
        values: Mapping[str, Estimate] = variant.metrics
        trials = variant.trials - variant.reruns
        if category is not None:
            if (part := variant.categories.get(category)) is None:
                continue
            values, trials = {m: Estimate(x) for m, x in part.operations.items()}, part.trials
        figures = [_figure(m, values[m], budgets.get((name, m))) for m in metrics]
        yield Row(category, name, trials, figures)


def _figure(metric: str, value: Estimate, budget: BoundResult | None) -> Figure:
    show = _COLUMNS[metric][1]
    ends = [show(max(0, end)) for end in (value.low, value.high) if end is not None]
    return Figure(
        UNKNOWN if value.value is None else show(value.value),
        " to ".join(ends) if len({*ends}) == 2 else None,
        f"{budget.kind} {show(budget.line)}" if budget else None,
        budget.standing if budget else None,
    )


def _endings(card: Scorecard) -> Grid:
    """No rows where every attempt ended well."""
    outcomes = dict.fromkeys(name for v in card.variants.values() for name in v.outcomes)
    rows = [
        (name, *(f"{variant.outcomes.get(outcome, 0):,}" for outcome in outcomes))
        for name, variant in card.variants.items()
        if outcomes.keys() - {"ok"}
    ]
    return Grid([("Attempts", *outcomes), *rows], "How every attempt ended, retries included.")


def bounds_of(outline: Outline) -> list[Grid]:
    return [grid for grid in outline.tables if grid.rows[0][0] == "bound"]
