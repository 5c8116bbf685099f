"""What the traffic shows of the agent, for a person who is about to write its suite."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import pairwise

from msgspec import Struct

from shiphold import values
from shiphold.records.traffic.trace import Trace

_MOST_VALUES = 50
"""Of one condition on one day."""


class Change(Struct, frozen=True):
    day: date
    what: str
    before: str
    after: str


class Timeline(Struct, frozen=True):
    volume: dict[date, int]
    """Traces on each day that had any."""
    changes: list[Change]
    watched: list[str]
    """The conditions that the traces record."""

    @property
    def stable_days(self) -> list[date]:
        """Those since the last change. Its own day may have had both."""
        days = [day for day in self.volume if not self.changes or day > self.changes[-1].day]
        return days if self.watched else []


def timeline_of(traces: Iterable[Trace], redact: Callable[[str], str]) -> Timeline:
    """A condition changes when most of a day's traces have another value than before."""
    volume: Counter[date] = Counter()
    seen: dict[str, dict[date, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for trace in traces:
        if trace.started:
            volume[day := trace.started.date()] += 1
            for what, value in _conditions(trace):
                counts = seen[what][day]
                counts[value if value in counts or len(counts) < _MOST_VALUES else ""] += 1
    usual = {what: list(_usual(days)) for what, days in seen.items()}
    changes = [
        Change(day, what, redact(before), redact(after))
        for what, days in usual.items()
        for (_, before), (day, after) in pairwise(days)
        if before != after
    ]
    watched = [what for what, days in usual.items() if days]
    return Timeline(dict(sorted(volume.items())), sorted(changes, key=lambda c: c.day), watched)


def _conditions(trace: Trace) -> Iterator[tuple[str, str]]:
    found = {
        "version": trace.version,
        "release": trace.release,
        "model": ", ".join(sorted(trace.models)),
        # A prompt that holds today's date is the same prompt tomorrow.
        "system prompt": trace.system and values.fingerprint(re.sub(r"\d", "", trace.system))[:6],
    }
    return ((what, value) for what, value in found.items() if value)


def _usual(days: dict[date, Counter[str]]) -> Iterator[tuple[date, str]]:
    for day, counts in sorted(days.items()):
        [(value, number)] = counts.most_common(1)
        if value and number * 2 > counts.total():
            yield day, value
