"""A series by period, between the limits that its reference gives."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from shiphold.online.monitor.periods import Layout
from shiphold.online.monitor.series import Kind, Series
from shiphold.stats.control import COUNTS, FEWEST_PERIODS, FEWEST_SESSIONS, LOGS, SHARES, Reference
from shiphold.stats.types import Floats

FALSE_ALARMS = 0.05
"""The most that one command raises, over all its charts and periods together."""
_AIM = 0.01
"""Lower, since real periods vary with some skew on any scale."""
_FEWEST_WATCHED = 10
"""Fewer periods get no more of that each, since a daily job would cry wolf."""
_STRETCHES = 16, 8, 4, 2
"""So many of the last periods are also held together to limits, which are narrower."""

_SCALES = {"share": SHARES, "count": COUNTS, "amount": LOGS}


class Dot(Struct, frozen=True):
    sessions: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    """The limits. None where the period is too thin, or where a move that way is welcome."""
    alarm: bool = False


class Shift(Struct, frozen=True):
    """The last periods are out of their limits together."""

    since: int
    """The number of the first."""
    dot: Dot


class ControlChart(Struct, frozen=True):
    name: str
    kind: Kind
    centre: float | None
    """None where the reference is too small to give limits."""
    dots: list[Dot]
    """One for each period."""
    shift: Shift | None = None

    def alarms(self) -> bool:
        return self.shift is not None or any(dot.alarm for dot in self.dots)


def charts_of(series: Sequence[Series], layout: Layout) -> list[ControlChart]:
    known = [each for each in series if not np.isnan(each.values).all()]
    limits = sum(2 if each.way == "both" else 1 for each in known)
    alpha = _AIM / max(_FEWEST_WATCHED, len(layout.watched)) / max(1, limits)
    return [_chart(each, layout, alpha) for each in known]


def _chart(series: Series, layout: Layout, alpha: float) -> ControlChart:
    """An amount is charted by its geometric mean, which one huge trace cannot move."""
    shown = math.exp if series.kind == "amount" else float
    periods = layout.by_period(np.log(series.values) if series.kind == "amount" else series.values)
    solid = [periods[n] for n in layout.reference if len(periods[n]) >= FEWEST_SESSIONS]
    scale = _SCALES[series.kind]
    reference = Reference(solid, scale, alpha) if len(solid) >= FEWEST_PERIODS else None

    def dot(stretch: Sequence[Floats], *, is_watched: bool) -> Dot:
        sessions = np.concatenate(stretch)
        value = shown(sessions.mean()) if len(sessions) else None
        if value is None or reference is None or min(map(len, stretch)) < FEWEST_SESSIONS:
            return Dot(len(sessions), value)
        low, high = map(shown, reference.limits(stretch))
        falls, rises = series.way != "up", series.way != "down"
        alarm = is_watched and ((falls and value < low) or (rises and value > high))
        return Dot(len(sessions), value, low if falls else None, high if rises else None, alarm)

    shifts = (
        Shift(numbers[0], dot([periods[n] for n in numbers], is_watched=True))
        for numbers in _stretches(periods, layout)
    )
    return ControlChart(
        series.name,
        series.kind,
        centre=shown(reference.centre) if reference else None,
        dots=[dot([each], is_watched=n in layout.watched) for n, each in enumerate(periods)],
        shift=next((shift for shift in shifts if shift.dot.alarm), None),
    )


def _stretches(periods: Sequence[Floats], layout: Layout) -> list[list[int]]:
    """The last periods that have limits, longest first. Each ends in one that is watched."""
    later = range(layout.reference.stop, layout.periods)
    solid = [n for n in later if len(periods[n]) >= FEWEST_SESSIONS]
    return [
        solid[-size:] for size in _STRETCHES if size <= len(solid) and solid[-1] in layout.watched
    ]
