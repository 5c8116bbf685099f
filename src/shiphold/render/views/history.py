"""Scores, spend, verdicts and promotions over time, and whether their log is intact."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from shiphold.records.audit import Verification
from shiphold.release.history import (
    Happening,
    History,
    Result,
    Spend,
    SuiteHistory,
    Verified,
    Version,
)
from shiphold.render.sheet import (
    UNKNOWN,
    Block,
    Chart,
    Grid,
    Line,
    Panel,
    Row,
    Sheet,
    Statement,
    newest,
    rate_cell,
)
from shiphold.stats.types import Estimate
from shiphold.wording import clip, count, dollars, points

_newest = partial(newest, 20)
_CHARTED = ("promotion", "override", "rollback", "alarm")


def sheet(history: History | Verified) -> Sheet:
    if not isinstance(history, History):
        said = [statement for chain in history.chains for statement in _chain(chain)]
        return Sheet("history", count(len(history.chains), "audit log"), [Panel(None, said)])
    suites = history.suites
    panels = [p for s in suites for p in _panels(s, f"{s.suite}: " if suites[1:] else "")]
    facts = f"history, {count(sum(len(suite.results) for suite in suites), 'result')}"
    return Sheet(count(len(suites), "suite") if suites[1:] else suites[0].suite, facts, panels)


def _chain(chain: Verification) -> Iterator[Statement]:
    for flaw in chain.flaws:
        place = chain.log if flaw.line is None else f"{chain.log}:{flaw.line}"
        step = "restore the log from git" if flaw is chain.flaws[-1] else None
        yield Statement(f"{place}: {flaw.message}", "FAIL", "bad", step)
    if not chain.flaws:
        ending = f", ending in {' and '.join(chain.heads)}" if chain.heads else ""
        text = f"{chain.log}: {count(chain.entries, 'line')} intact{ending}"
        yield Statement(text, "PASS", "good")


def _panels(suite: SuiteHistory, lead: str) -> Iterator[Panel]:
    if not suite.results and not suite.events:
        yield Panel(
            None, [Statement(f"{lead}Nothing is recorded yet. Every run and gate will be.")]
        )
    if suite.results:
        header: Row = ("when (UTC)", "command", "version", "verdict", "pass rate", "change", "cost")
        yield Panel(f"{lead}Results", [*_trends(suite), _newest(header, _result, suite.results)])
        header = ("version", "last seen", "last pass rate", "verdicts", "cost")
        yield Panel(f"{lead}Versions", [_newest(header, _version, suite.versions)])
    if suite.events:
        header = ("when (UTC)", "kind", "who", "what")
        yield Panel(f"{lead}Promotions and events", [_newest(header, _event, suite.events)])
    if suite.spend:
        rows = [(model, f"{s.results:,}", _spent(s)) for model, s in suite.spend.items()]
        yield Panel(f"{lead}Spend", [Grid([("model that answered", "results", "cost"), *rows])])


def _result(result: Result) -> Row:
    return (
        _when(result.at),
        result.command,
        _name(result),
        result.verdict or "",
        rate_cell(_rate(result)),
        "" if result.delta is None else points(result.delta),
        UNKNOWN if result.cost_usd is None else dollars(result.cost_usd),
    )


def _version(version: Version) -> Row:
    latest = version.latest
    verdicts = ", ".join(f"{n:,} {verdict}" for verdict, n in version.verdicts.items())
    return (
        _name(latest),
        _when(latest.at),
        rate_cell(_rate(latest)),
        verdicts,
        _spent(version.spend),
    )


def _event(event: Happening) -> Row:
    return _when(event.at), event.kind, event.who, clip(event.text, 160)


def _trends(suite: SuiteHistory) -> Iterator[Block]:
    """A baseline is an older version, and would draw a saw through the line."""
    by_simulator: dict[str | None, list[Result]] = {}
    for result in (result for result in suite.results if result.verdict != "baseline"):
        by_simulator.setdefault(result.simulator, []).append(result)
    for simulator, shown in by_simulator.items():
        yield from _charts(shown, suite.events, _under(simulator))


def _charts(shown: Sequence[Result], happened: Sequence[Happening], under: str) -> Iterator[Chart]:
    times, events = [result.at for result in shown], dict[int, str]()
    for event in (event for event in happened if event.kind in _CHARTED):
        place = max(0, bisect_right(times, event.at) - 1)
        events[place] = "; ".join(filter(None, [events.get(place), clip(event.text, 80)]))
    labels = [*map(_when, times)]
    rates = Line("pass rate", [*map(_rate, shown)])
    title = f"Pass rate of each run and candidate{under}, with its 95% interval"
    yield Chart(title=title, labels=labels, lines=[rates], unit="rate", events=events)
    if any(result.cost_usd for result in shown):
        costs = [Estimate(r.cost_usd and r.cost_usd / max(1, r.trials)) for r in shown]
        lines = [Line("cost", costs)]
        yield Chart(title=f"Cost of a trial{under}", labels=labels, lines=lines, unit="dollars")


def _name(result: Result) -> str:
    short = (result.version or "")[:8]
    name = result.name if short in result.name else f"{result.name} {short}"
    return name + _under(result.simulator)


def _under(simulator: str | None) -> str:
    return f" (simulated user {simulator})" if simulator else ""


def _rate(result: Result) -> Estimate:
    return Estimate(result.pass_rate, result.low, result.high)


def _spent(spend: Spend) -> str:
    if spend.cost_usd is None:
        return UNKNOWN
    return dollars(spend.cost_usd) + (f" ({spend.unpriced:,} unpriced)" if spend.unpriced else "")


def _when(at: datetime) -> str:
    return at.isoformat(" ")[:16]
