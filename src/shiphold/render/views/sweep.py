"""The operational sweep of imported traffic."""

from collections.abc import Iterator, Mapping, Sequence

from shiphold.records.evidence.imports import Import
from shiphold.render.sheet import (
    UNKNOWN,
    Block,
    Grid,
    Panel,
    Row,
    Sheet,
    Statement,
    number_cell,
    rate_cell,
)
from shiphold.stats.types import Estimate
from shiphold.trust.traffic.sweep import Budgeted, Seen, Sweep
from shiphold.trust.traffic.tally import Figures, Mean
from shiphold.wording import clip, count, dollars, percent, quantity

_MOST_ROWS = 20
_STANDINGS = {True: "met", False: "broken", None: "the traces do not tell"}


def sheet(sweep: Sweep) -> Sheet:
    panels = [
        Panel(None, [*map(_imported, sweep.imports), *_notes(sweep)]),
        Panel(None, [_operations(sweep), *_spending(sweep), _budgets(sweep.budgets)]),
        Panel(None, [_seen("model", sweep.models), _seen("version", sweep.versions)]),
        Panel(None, [_tools(sweep), _seen("error", sweep.errors), _scores(sweep.scores)]),
    ]
    facts = f"{count(sweep.traces, 'trace')}, {count(sweep.tool_calls, 'tool call')}"
    return Sheet("traffic", facts, panels)


def _imported(entry: Import) -> Statement:
    text = f"{count(entry.rows, 'trace')} from {entry.source}"
    if window := entry.window:
        text += f", {window.first:%Y-%m-%d %H:%M} to {window.last:%Y-%m-%d %H:%M} UTC"
    if entry.left_out:
        text += f", and {entry.left_out:,} left out in which no agent, model or tool took part"
    return Statement(f"Import {entry.id}: {text}.")


def _notes(sweep: Sweep) -> Iterator[Block]:
    if not sweep.is_new:
        yield Statement("Nothing new was imported.")
    if not sweep.categories:
        yield Statement("No trace has a category. Name its column or key with --map category=NAME.")


def _operations(sweep: Sweep) -> Grid:
    header = ("category", "traces", "share", "errors", "$/trace", "p50", "p90", "first reply p50")
    rows = [_figures(name, figures) for name, figures in sweep.categories.items()]
    return _grid(header, [_figures("all", sweep.all), *rows])


def _figures(name: str, figures: Figures) -> Row:
    cost = figures.cost_usd.mean.value
    return (
        clip(name, 40),
        f"{figures.traces:,}",
        rate_cell(figures.share) if figures.share.value != 1 else "",
        rate_cell(figures.error_rate),
        UNKNOWN if cost is None else f"{cost:.4f}",
        *map(_seconds, (figures.latency_ms.p50, figures.latency_ms.p90)),
        _seconds(figures.first_reply_ms.p50),
    )


def _seconds(milliseconds: Estimate) -> str:
    return UNKNOWN if milliseconds.value is None else f"{milliseconds.value / 1000:,.2f} s"


def _spending(sweep: Sweep) -> Iterator[Block]:
    cost, timed = sweep.all.cost_usd, sweep.all.latency_ms.n
    if cost.total is None:
        yield Statement("Cost is unknown: no trace has one, or tokens of a model with a price.")
    else:
        priced = f", {sweep.list_priced:,} at list prices" if sweep.list_priced else ""
        yield Statement(f"Cost: {dollars(cost.total)}{_known_for(cost.n, sweep)}{priced}.")
    if tokens := [
        f"{mean.total:,.0f} {bucket.removeprefix('tokens_')}{_known_for(mean.n, sweep)}"
        for bucket, mean in sweep.tokens.items()
        if mean.total is not None
    ]:
        hits = sweep.cache_hit_rate
        cache = f" {percent(hits)} of prompt tokens came from a cache." if hits else ""
        yield Statement(f"Tokens: {', '.join(tokens)}.{cache}")
    if 0 < timed < sweep.traces:
        yield Statement(f"Latency is known{_known_for(timed, sweep)}.")


def _budgets(budgets: Sequence[Budgeted]) -> Grid:
    rows = [
        (
            each.bound.category or "all",
            each.bound.metric,
            f"{each.bound.kind} {quantity(each.bound.metric, each.bound.line)}",
            quantity(each.bound.metric, each.value),
            _STANDINGS[each.is_met],
        )
        for each in sorted(budgets, key=lambda each: each.is_met is not False)
    ]
    return _grid(("budget of", "on", "line", "observed", "standing"), rows)


def _known_for(n: int, sweep: Sweep) -> str:
    return "" if n == sweep.traces else f" for {n:,} of {count(sweep.traces, 'trace')}"


def _seen(noun: str, seen: Mapping[str, Seen]) -> Grid:
    rows = [(clip(name, 60), f"{s.traces:,}", rate_cell(s.share)) for name, s in seen.items()]
    return _grid((noun, "traces", "share"), rows)


def _tools(sweep: Sweep) -> Grid:
    rows = [
        (clip(name, 60), f"{use.calls:,}", rate_cell(use.error_rate))
        for name, use in sweep.tools.items()
    ]
    return _grid(("tool", "calls", "errors"), rows)


def _scores(scores: Mapping[str, Mean]) -> Grid:
    rows = [(clip(name, 60), f"{s.n:,}", number_cell(s.mean)) for name, s in scores.items()]
    return _grid(("recorded score", "traces", "mean"), rows)


def _grid(header: Row, rows: Sequence[Row]) -> Grid:
    more = len(rows) - _MOST_ROWS
    return Grid([header, *rows[:_MOST_ROWS]], f"--json has {more:,} more." if more > 0 else None)
