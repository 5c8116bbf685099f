"""What `shiphold monitor` does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from shiphold.online.judges import Judging, chosen_judges
from shiphold.online.monitor.charts import FALSE_ALARMS, ControlChart, charts_of
from shiphold.online.monitor.judge_scores import Scoring, drawn, score
from shiphold.online.monitor.periods import Layout, Window
from shiphold.online.monitor.readings import Reading, join_sessions, reading_of
from shiphold.online.monitor.series import series_of
from shiphold.online.traffic import lot, suite_at, traces_of
from shiphold.stats.control import FEWEST_PERIODS, FEWEST_SESSIONS
from shiphold.suite.loaded import Suite
from shiphold.wording import count, some

_SURELY_SOME = 15
"""Where this many sessions should have a value, chance does not leave none."""


class NewModel(Struct, frozen=True):
    """One that answered in a watched period, and never in the reference."""

    id: str
    first_seen: str
    traces: int


class Monitoring(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/monitor@1"
    suite: str
    alarm: bool
    unmeasured: list[str]
    traces: int
    undated: int
    period: str
    periods: list[str]
    reference: int
    """How many of the first periods give the limits."""
    watched: int
    """How many of the last periods can raise an alarm."""
    false_alarm_rate: float = FALSE_ALARMS
    charts: list[ControlChart]
    new_models: list[NewModel]
    judges: dict[str, Scoring]

    def exit_status(self) -> int:
        return 3 if self.alarm else 4 if self.unmeasured else 0


def monitor(
    suite_file: Path, exports: Sequence[Path], window: Window, judging: Judging
) -> Monitoring:
    suite = suite_at(suite_file)
    judges = chosen_judges(suite, judging)
    readings, undated = _read(suite, exports, window)
    labels, layout = window.lay_out(readings)
    periods = _by_period(readings, layout)
    reference = [reading for n in layout.reference for reading in periods[n]]
    sample = drawn((periods[n] for n in (*layout.reference, *layout.watched)), judging.sample)
    scored = list(score(suite, exports, judges, set(sample), readings))
    charts = charts_of([*series_of(readings, reference), *(each for each, _ in scored)], layout)
    new_models = _new_models(reference, {labels[n]: periods[n] for n in layout.watched})
    scorings = {series.name: scoring for series, scoring in scored}
    return Monitoring(
        suite=suite.name,
        alarm=bool(new_models) or any(chart.alarms() for chart in charts),
        unmeasured=list(_gaps(charts, layout, window, scorings)),
        traces=len(readings),
        undated=undated,
        period=window.period,
        periods=labels,
        reference=len(layout.reference),
        watched=len(layout.watched),
        charts=charts,
        new_models=new_models,
        judges=scorings,
    )


def _read(suite: Suite, exports: Sequence[Path], window: Window) -> tuple[list[Reading], int]:
    readings, undated = [], 0
    for place, trace in enumerate(traces_of(suite, exports)):
        if trace.started is None:
            undated += 1
        elif window.holds(trace.started):
            seconds = trace.started.timestamp()
            readings.append(reading_of(trace, place, seconds, lot(suite, trace.id, seconds)))
    join_sessions(readings)
    return readings, undated


def _by_period(readings: Sequence[Reading], layout: Layout) -> list[list[Reading]]:
    periods: list[list[Reading]] = [[] for _ in range(layout.periods)]
    for reading, unit in zip(readings, layout.unit_of_reading, strict=True):
        periods[layout.period_of_unit[unit]].append(reading)
    return periods


def _new_models(reference: Sequence[Reading], watched: dict[str, list[Reading]]) -> list[NewModel]:
    """A reference that names no model cannot say which is new."""
    known = {model for reading in reference for model in reading.models}
    seen = [(m, label) for label, readings in watched.items() for r in readings for m in r.models]
    first, counts = dict(reversed(seen)), Counter(model for model, _ in seen)
    return [
        NewModel(m, first[m], traces) for m, traces in counts.items() if known and m not in known
    ]


def _fell_silent(chart: ControlChart, layout: Layout) -> bool:
    """Whether the last period lacks what so many of the reference's sessions had."""
    sessions = np.bincount(layout.period_of_unit)
    had = sum(chart.dots[n].sessions for n in layout.reference) / sessions[layout.reference].sum()
    return not chart.dots[-1].sessions and bool(had * sessions[-1] >= _SURELY_SOME)


def _gaps(
    charts: Sequence[ControlChart], layout: Layout, window: Window, scorings: dict[str, Scoring]
) -> Iterator[str]:
    dots = (chart.dots[n] for chart in charts for n in layout.watched)
    if not layout.periods:
        fix = "Check --since" if window.since else "Import the traces with --map started=COLUMN"
        yield f"no trace has a time in the window. {fix}"
    elif not layout.watched or all(chart.centre is None for chart in charts):
        yield (
            f"the traces cover {count(layout.periods, window.period)}. Limits need "
            f"{FEWEST_PERIODS} for the reference and one more to watch, each with "
            f"{FEWEST_SESSIONS} sessions. Export more, or change --period"
        )
    elif all(dot.low is None and dot.high is None for dot in dots):
        yield f"no watched {window.period} has {FEWEST_SESSIONS} sessions. Watch more, with --last"
    elif silent := [chart.name for chart in charts if _fell_silent(chart, layout)]:
        yield (
            f"the traces of the last {window.period} no longer record {some(silent)}. "
            "Mend the export, or move the reference with --since"
        )
    for name, each in scorings.items():
        if each.errors:
            yield f"{name} gave no score to {count(each.errors, 'trace')}: {each.first_error}"
