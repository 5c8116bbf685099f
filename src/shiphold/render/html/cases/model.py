"""What `cases.js` reads. A `Text` is a position in `Book.texts`, so that repeats cost nothing."""

from typing import Literal

from msgspec import Struct

Text = int
Move = Literal["regressed", "suspect", "lost", "gained"]


class Part(Struct, frozen=True, array_like=True, gc=False):
    """A titled piece of a case or of a trial."""

    title: str
    text: Text


class Verdict(Struct, frozen=True, array_like=True, gc=False):
    check: str
    verdict: str
    detail: Text | None
    score: float | None
    """A judge's."""


class Trial(Struct, frozen=True, omit_defaults=True, gc=False):
    number: int
    mark: str
    outcome: str
    counters: tuple[float | None, ...]
    """In the order of `records.table.COUNTERS`."""
    stored: bool = False
    checks: list[Verdict] = []
    why: Text | None = None
    """Why it did not pass, where that belongs to no one check."""
    parts: list[Part] = []


class Entry(Struct, omit_defaults=True, gc=False):
    """One case. Each list has an item for each variant of the book."""

    id: str
    category: str | None
    marks: list[str]
    """A letter for each trial in run order, in capitals for those that stay out of the rates."""
    passed: list[int]
    tried: list[int]
    flaky: list[bool]
    moves: list[Move | None]
    left_out: bool = False
    """Of the headline."""
    is_holdout: bool = False
    parts: list[Part] = []
    trials: list[list[Trial]] = []
    notes: list[Text] = []
    """What is not shown, and why."""


class Book(Struct, frozen=True, kw_only=True):
    variants: list[str]
    left: int
    right: int
    """The two variants that are side by side at first."""
    is_compared: bool
    entries: list[Entry]
    """The most telling first."""
    unlisted: int
    uncounted_checks: list[str]
    thresholds: dict[str, float]
    """The score at which each calibrated judge passes, whatever it said during the run."""
    texts: list[str]
