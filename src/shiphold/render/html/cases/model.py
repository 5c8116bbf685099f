"""What `cases.js` reads. A `Text` is a position in `Book.texts`, so that repeats cost nothing."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.records.privacy.secrets import Secrets

MOST_EACH, MOST_IN_ALL = 8_000, 16_000_000
_ONE_LINE = 64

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


class Texts:
    """Each kept once, without secrets, and within a size that a browser takes."""

    def __init__(self, secrets: Secrets, share: float) -> None:
        self.kept: list[str] = []
        self._secrets = secrets
        self._places: dict[str, Text] = {}
        self._room = MOST_IN_ALL * share

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def add(self, text: str) -> Text:
        if len(text) > MOST_EACH:
            text = _clipped(self._secrets.scrub_text(text))  # half a secret would not be found
        if (place := self._places.get(text)) is None:
            place = self._places[text] = len(self.kept)
            self.kept.append(self._secrets.scrub_text(text))
            self._room -= len(text)
        return place

    def parts(self, titled: dict[str, str | None]) -> list[Part]:
        return [Part(title, self.add(text)) for title, text in titled.items() if text is not None]


def readable(value: Any) -> str:
    """Text as it is, and anything else as JSON, on several lines where one would be long."""
    text = values.as_text(value)
    return text if isinstance(value, str) or len(text) <= _ONE_LINE else msgspec.json.format(text)


def _clipped(text: str) -> str:
    """The end is kept too, since that is where an answer or an error often is."""
    head, tail = text[: MOST_EACH * 3 // 4], text[-MOST_EACH // 4 :]
    return f"{head}\n[{len(text) - MOST_EACH:,} characters are left out here]\n{tail}"
