"""What goes on the charts: a value for each trace, on a scale that suits it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Literal

import numpy as np
from msgspec import Struct

from shiphold.online.monitor.readings import Reading
from shiphold.stats.types import Floats

Kind = Literal["share", "count", "amount"]
Way = Literal["up", "down", "both"]

_MOST_NAMES = 8
_SIGNALS: dict[str, tuple[Kind, Way]] = {
    "unanswered": ("share", "up"),
    "errors": ("share", "up"),
    "first_reply_ms": ("amount", "both"),
    "tokens": ("amount", "both"),
    "cost_usd": ("amount", "both"),
    "tool_calls": ("count", "both"),
    "re_asks": ("share", "up"),
    "corrections": ("share", "up"),
}


class Series(Struct, frozen=True):
    name: str
    kind: Kind
    way: Way
    """In which a move is an alarm."""
    values: Floats
    """For each reading. Not a number where it is not known."""


def series_of(readings: Sequence[Reading], reference: Sequence[Reading]) -> Iterator[Series]:
    """An export with no tool call or no follow-up in it may just not record them."""
    is_recorded = {"tool_calls": any(reading.tool_calls for reading in readings)}
    is_recorded |= dict.fromkeys(("re_asks", "corrections"), any(map(Reading.follow_ups, readings)))
    for name, (kind, way) in _SIGNALS.items():
        if is_recorded.get(name, True):
            yield Series(name, kind, way, np.array(list(map(attrgetter(name), readings)), float))
    yield from _scores(readings, reference)
    yield from _mix("category", lambda r: [r.category] if r.category else [], readings, reference)
    yield from _mix("model", attrgetter("models"), readings, reference)


def _scores(readings: Sequence[Reading], reference: Sequence[Reading]) -> Iterator[Series]:
    """Nothing says which way is good, so either is an alarm."""
    for name in _commonest(name for reading in reference for name in reading.scores):
        values = np.array([reading.scores.get(name) for reading in readings], float)
        if np.nanmin(values) >= 0:
            kind: Kind = "share" if np.nanmax(values) <= 1 else "count"
            yield Series(f"score {name}", kind, "both", values)


def _commonest(names: Iterable[str]) -> list[str]:
    counts = Counter(names)
    return sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_NAMES]


def _mix(
    title: str,
    names_of: Callable[[Reading], Collection[str]],
    readings: Sequence[Reading],
    reference: Sequence[Reading],
) -> Iterator[Series]:
    """The share of each name that was common in the reference, and of all others together."""
    usual = _commonest(name for reading in reference for name in names_of(reading))
    own = [names_of(reading) for reading in readings]
    others = {name for names in own for name in names}.difference(usual)
    groups = {name: {name} for name in usual} | ({"(other)": others} if others else {})
    for label, group in groups.items() if len(groups) > 1 else ():
        shares = [not group.isdisjoint(names) if names else None for names in own]
        yield Series(f"{title} {label}", "share", "both", np.array(shares, float))
