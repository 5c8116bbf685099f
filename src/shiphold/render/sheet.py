"""A result as plain text and numbers, which the terminal and a page then lay out."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

from msgspec import Struct

from shiphold.stats.types import Estimate

UNKNOWN = "–"

T = TypeVar("T")
Row = tuple[str, ...]
Tone = Literal["good", "open", "bad", "plain"]


class Grid(Struct, frozen=True, tag=True):
    """A table. Its first row is the header."""

    rows: Sequence[Row]
    caption: str | None = None


class Statement(Struct, frozen=True, tag=True):
    """A sentence, perhaps led by a word such as PASS, and the command that moves things on."""

    text: str
    word: str | None = None
    tone: Tone = "plain"
    next: str | None = None
    cases: Sequence[Row] = ()
    """The cases behind it: for each, its id, its counts and why it missed."""


class Line(Struct, frozen=True):
    name: str
    points: Sequence[Estimate]
    """One for each label of the chart. An interval is drawn as a band."""


class Chart(Struct, frozen=True, kw_only=True, tag=True):
    """Values in order, on a page. The terminal leaves it out, so it is never their only place."""

    title: str
    labels: Sequence[str]
    lines: Sequence[Line]
    unit: Literal["rate", "points", "dollars", "number"] = "number"
    levels: dict[str, float] = {}
    """Named horizontal lines, such as a control limit."""
    events: dict[int, str] = {}
    """What happened at a position, such as a promotion or an alarm."""


Block = Grid | Statement | Chart


class Panel(Struct, frozen=True):
    title: str | None
    blocks: Sequence[Block]


class Sheet(Struct, frozen=True):
    title: str
    facts: str
    """Beside the title: `120 labels, 3 judges`."""
    panels: Sequence[Panel]


def newest(most: int, header: Row, row_of: Callable[[T], Row], items: Sequence[T]) -> Grid:
    """The last rows of a list that only grows."""
    caption = f"--json has {len(items) - most:,} earlier." if len(items) > most else None
    return Grid([header, *map(row_of, items[-most:])], caption)


def rate_cell(rate: Estimate) -> str:
    """`92.5% (88–96)`."""
    if rate.value is None:
        return UNKNOWN
    if rate.low is None or rate.high is None:
        return f"{rate.value:.1%}"
    return f"{rate.value:.1%} ({rate.low * 100:.0f}–{rate.high * 100:.0f})"


def number_cell(number: Estimate, spec: str = ".3g") -> str:
    """`0.778 (0.74 to 0.81)`."""
    if number.value is None:
        return UNKNOWN
    if number.low is None or number.high is None:
        return f"{number.value:{spec}}".replace("-", "−")
    return f"{number.value:{spec}} ({number.low:{spec}} to {number.high:{spec}})".replace("-", "−")
