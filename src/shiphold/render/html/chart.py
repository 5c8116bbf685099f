"""Where the parts of a chart go, in percent of its area, so that it fits any width unscripted."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil

from msgspec import Struct
from msgspec.structs import astuple

from shiphold.render.html.scale import Scale, in_unit, is_known
from shiphold.render.sheet import Chart, Line
from shiphold.stats.types import Estimate

MOST_COLUMNS, MOST_DOTS, MOST_LABELS, MOST_EVENTS = 400, 60, 7, 40


class Tick(Struct, frozen=True):
    at: float
    text: str


class Dot(Struct, frozen=True):
    x: float
    y: float
    text: str


class Trace(Struct, frozen=True):
    name: str
    line: str
    band: str
    dots: list[Dot]


class Plot(Struct, frozen=True, kw_only=True):
    summary: str
    """What a screen reader says in place of the picture."""
    traces: list[Trace]
    across: list[Tick]
    down: list[Tick]
    levels: list[Tick]
    events: list[Tick]
    earlier_events: int


class _Column(Struct, frozen=True):
    """Neighbouring points that share a place across. Their extremes survive, so no spike hides."""

    x: float
    values: list[float]
    ends: list[float]


def plot(chart: Chart, scale: Scale | None = None) -> Plot:
    drawn = (point for line in chart.lines for point in line.points)
    scale = scale or Scale.spanning(drawn, chart.levels.values())
    size = len(chart.labels)
    events = sorted(event for event in chart.events.items() if 0 <= event[0] < size)
    return Plot(
        summary=" ".join([f"{chart.title}.", *(_summary(chart, line) for line in chart.lines)]),
        traces=[_trace(chart, line, scale) for line in chart.lines],
        across=[Tick(_x(n, size), chart.labels[n]) for n in _labelled(size)],
        down=[Tick(_y(tick, scale), in_unit(tick, chart.unit)) for tick in scale.ticks],
        levels=[Tick(_y(y, scale), name) for name, y in chart.levels.items() if is_known(y)],
        events=[Tick(_x(n, size), f"{chart.labels[n]}: {e}") for n, e in events[-MOST_EVENTS:]],
        earlier_events=max(0, len(events) - MOST_EVENTS),
    )


def _trace(chart: Chart, line: Line, scale: Scale) -> Trace:
    size, columns = len(line.points), list(_columns(line.points, scale))
    lines = (list(run) for known, run in groupby(columns, lambda c: bool(c.values)) if known)
    bands = (list(run) for known, run in groupby(columns, lambda c: bool(c.ends)) if known)
    dots = [
        Dot(_x(n, size), _y(point.value, scale), f"{label}: {_said(point, chart.unit)}")
        for n, (label, point) in enumerate(zip(chart.labels, line.points, strict=True))
        if size <= MOST_DOTS and is_known(point.value)
    ]
    return Trace(line.name, "".join(map(_line, lines)), "".join(map(_band, bands)), dots)


def _columns(points: Sequence[Estimate], scale: Scale) -> Iterator[_Column]:
    width = ceil(len(points) / MOST_COLUMNS) or 1
    for start in range(0, len(points), width):
        group = points[start : start + width]
        values = [_y(p.value, scale) for p in group if is_known(p.value)]
        ends = [_y(end, scale) for p in group for end in (p.low, p.high) if is_known(end)]
        yield _Column(_x(start + (len(group) - 1) / 2, len(points)), values, ends)


def _line(run: list[_Column]) -> str:
    corners = [(c.x, y) for c in run for y in dict.fromkeys((min(c.values), max(c.values)))]
    return _path(corners) + "h0"  # so that a point with no neighbour is drawn too


def _band(run: list[_Column]) -> str:
    edge = [(c.x, c.ends) for c in run]
    if len(run) == 1:
        edge = [(run[0].x + side, run[0].ends) for side in (-0.4, 0.4)]
    return _path([(x, min(y)) for x, y in edge] + [(x, max(y)) for x, y in edge[::-1]]) + "Z"


def _path(corners: list[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:g},{y:g}" for x, y in corners)


def _labelled(size: int) -> range:
    return range(0, size, ceil(size / MOST_LABELS) or 1)


def _x(position: float, size: int) -> float:
    return round(2 + 96 * position / (size - 1), 2) if size > 1 else 50


def _y(value: float, scale: Scale) -> float:
    return round(100 - scale.at(value), 2)


def _summary(chart: Chart, line: Line) -> str:
    known = [
        pair for pair in zip(chart.labels, line.points, strict=True) if is_known(pair[1].value)
    ]
    ends = (f"{_said(point, chart.unit)} at {label}" for label, point in known[:1] + known[1:][-1:])
    return f"{line.name}: {', then '.join(ends) or 'no values'}."


def _said(point: Estimate, unit: str) -> str:
    value, *ends = (in_unit(x, unit) for x in astuple(point) if is_known(x))
    return f"{value} ({' to '.join(ends)})" if ends else value
