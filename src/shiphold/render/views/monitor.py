"""Live traces on control charts."""

from collections.abc import Iterator
from typing import Literal

from shiphold.online.monitor.charts import ControlChart, Dot
from shiphold.online.monitor.report import Monitoring
from shiphold.render.sheet import UNKNOWN, Chart, Grid, Line, Panel, Row, Sheet, Statement
from shiphold.stats.types import Estimate
from shiphold.wording import count, percent, quantity, some

_TITLES = {
    "unanswered": "unanswered requests",
    "first_reply_ms": "time to first reply, ms",
    "tokens": "tokens a turn",
    "cost_usd": "cost a turn",
    "tool_calls": "tool calls a turn",
    "re_asks": "re-asks",
}


def sheet(result: Monitoring) -> Sheet:
    facts = f"{count(result.traces, 'trace')}, {count(len(result.periods), result.period)}"
    summary = Panel(None, [*_verdict(result), *_table(result), *_notes(result)])
    charts = Panel(None, [_chart(chart, result) for chart in result.charts])
    return Sheet(result.suite, facts, [summary, charts] if result.charts else [summary])


def _verdict(result: Monitoring) -> Iterator[Statement]:
    for model in result.new_models:
        text = f"the model {model.id} is new since {model.first_seen}"
        yield Statement(f"{text}, in {count(model.traces, 'trace')}", "ALARM", "bad")
    for chart in result.charts:
        if alarms := {result.periods[n]: dot for n, dot in enumerate(chart.dots) if dot.alarm}:
            yield _alarm(chart, f"on {some([*alarms], 3)}", next(iter(alarms.values())), result)
        elif chart.shift:
            when = f"over the {result.period}s since {result.periods[chart.shift.since]}"
            yield _alarm(chart, when, chart.shift.dot, result)
    yield from (Statement(gap, "UNMEASURED", "open") for gap in result.unmeasured)
    if not (result.alarm or result.unmeasured):
        text = f"no chart left its limits in {count(result.watched, result.period)}"
        yield Statement(text, "STEADY", "good")


def _alarm(chart: ControlChart, when: str, dot: Dot, result: Monitoring) -> Statement:
    seen = f"It was {_cell(chart, dot.value)}, and should be {_limits(chart, dot)}"
    return Statement(f"{_title(chart, result)}: out of its limits {when}. {seen}", "ALARM", "bad")


def _table(result: Monitoring) -> Iterator[Grid]:
    if result.periods:
        header = ("", "reference", result.periods[-1], "limits", "sessions", "")
        caption = (
            f"The reference is {result.periods[0]} to {result.periods[result.reference - 1]}. "
            f"With no change, all charts together raise an alarm at most "
            f"{percent(result.false_alarm_rate)} of the time. "
            "Time, tokens and cost are geometric means."
        )
        yield Grid([header, *(_row(chart, result) for chart in result.charts)], caption)


def _row(chart: ControlChart, result: Monitoring) -> Row:
    last = chart.dots[-1]
    figures = _cell(chart, chart.centre), _cell(chart, last.value), _limits(chart, last)
    state = "alarm" if last.alarm else "shifted" if chart.shift else ""
    return _title(chart, result), *figures, f"{last.sessions:,}", state


def _notes(result: Monitoring) -> Iterator[Statement]:
    for name, each in result.judges.items():
        share = percent(each.judged / result.traces)
        calls = count(each.calls, "new call")
        yield Statement(f"{name} scored {count(each.judged, 'trace')} ({share}), in {calls}.")
    if result.undated:
        yield Statement(f"Left out: {count(result.undated, 'trace')} with no time.")


def _chart(chart: ControlChart, result: Monitoring) -> Chart:
    shifted = {chart.shift.since: "shifted from here"} if chart.shift else {}
    return Chart(
        title=_title(chart, result),
        labels=result.periods,
        lines=[Line("observed, with its limits", list(map(_in_band, chart.dots)))],
        unit=_unit(chart),
        levels={} if chart.centre is None else {"reference": chart.centre},
        events=shifted | {n: "alarm" for n, dot in enumerate(chart.dots) if dot.alarm},
    )


def _in_band(dot: Dot) -> Estimate:
    """Only shares have a limit on one side alone."""
    if dot.low is None and dot.high is None:
        return Estimate(dot.value)
    return Estimate(dot.value, dot.low or 0.0, 1.0 if dot.high is None else dot.high)


def _title(chart: ControlChart, result: Monitoring) -> str:
    if judge := result.judges.get(chart.name):
        return f"{chart.name} ({'calibrated' if judge.calibrated else 'not calibrated'})"
    return _TITLES.get(chart.name, chart.name)


def _unit(chart: ControlChart) -> Literal["rate", "dollars", "number"]:
    return "rate" if chart.kind == "share" else "dollars" if chart.name == "cost_usd" else "number"


def _limits(chart: ControlChart, dot: Dot) -> str:
    low, high = _cell(chart, dot.low), _cell(chart, dot.high)
    if dot.low is None:
        return UNKNOWN if dot.high is None else f"at most {high}"
    return f"at least {low}" if dot.high is None else f"from {low} to {high}"


def _cell(chart: ControlChart, value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return percent(value) if chart.kind == "share" else quantity(chart.name, value)
