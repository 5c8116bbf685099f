"""Cuts traffic into periods: first the reference, then those that are watched."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from msgspec import Struct

from shiphold.online.monitor.readings import Reading
from shiphold.stats.control import FEWEST_PERIODS
from shiphold.stats.types import Counts, Floats

_SECONDS = {"hour": 3600, "day": 86400, "week": 7 * 86400}
_A_MONDAY = 4 * 86400
_SHORT_REFERENCE, _LONG_REFERENCE = 7, 14


class Layout(Struct, frozen=True):
    """Which readings go together. A session that spans periods is a unit in each."""

    unit_of_reading: Counts
    period_of_unit: Counts
    periods: int
    reference: range
    watched: range

    def by_period(self, values: Floats) -> list[Floats]:
        """The mean of each unit that has a value. Units are in order of period."""
        is_known, units = ~np.isnan(values), len(self.period_of_unit)
        totals = np.bincount(self.unit_of_reading, np.where(is_known, values, 0), units)
        sizes = np.bincount(self.unit_of_reading, is_known, units)
        cuts = np.searchsorted(self.period_of_unit[sizes > 0], np.arange(1, self.periods))
        return list(np.split(totals[sizes > 0] / sizes[sizes > 0], cuts))


class Window(Struct, frozen=True, kw_only=True):
    """Periods are in UTC, and those with no traffic are not counted."""

    period: str = "day"
    since: datetime | None = None
    reference: int | None = None
    last: int | None = None

    def holds(self, time: datetime) -> bool:
        return self.since is None or time >= self.since.replace(tzinfo=UTC)

    def lay_out(self, readings: Sequence[Reading]) -> tuple[list[str], Layout]:
        """With the name of each period."""
        length = _SECONDS[self.period]
        keys = [(r.seconds - (r.seconds - _A_MONDAY) % length, r.session) for r in readings]
        units = {key: number for number, key in enumerate(sorted(set(keys)))}
        starts, period_of_unit = np.unique([start for start, _ in units], return_inverse=True)
        size = len(starts)
        reference = min(size, self.reference or _usual_reference(size))
        watched = range(max(reference, size - (self.last or size)), size)
        of_readings = np.array([units[key] for key in keys], int)
        layout = Layout(of_readings, period_of_unit, size, range(reference), watched)
        form = "%Y-%m-%d %H:00" if self.period == "hour" else "%Y-%m-%d"
        return [datetime.fromtimestamp(start, UTC).strftime(form) for start in starts], layout


def _usual_reference(periods: int) -> int:
    half = min(_LONG_REFERENCE, max(_SHORT_REFERENCE, periods // 2))
    return max(FEWEST_PERIODS, min(half, periods - 1))
