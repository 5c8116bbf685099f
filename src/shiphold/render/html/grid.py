"""Reads from a grid's plain cells how to set them: figures to the right, standings as badges."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct

from shiphold.render.sheet import UNKNOWN, Grid, Tone

TONES: dict[str, Tone] = {
    **dict.fromkeys(("ship", "met", "pass", "done", "calibrated", "validated"), "good"),
    **dict.fromkeys(("hold", "open", "unmeasured", "stale", "uncalibrated"), "open"),
    **dict.fromkeys(("provisional", "partly"), "open"),
    **dict.fromkeys(("block", "broken", "fail", "failed", "error", "alarm"), "bad"),
    **dict.fromkeys(("baseline", "not applicable", "untested", "not yet"), "plain"),
}

_FIGURE = re.compile(r"(?P<value>[-+−$<>]*\d[\d,./e%+−-]*(?: ?[a-z]{1,6})?)(?P<aside> \(.*\))?")


class Cell(Struct, frozen=True):
    text: str
    aside: str = ""
    """The interval after a figure, which is set quieter."""
    figure: bool = False
    tone: Tone | None = None


def table(grid: Grid) -> list[tuple[Cell, ...]]:
    """The rows, with the header first."""
    first, *others = zip_longest(*grid.rows, fillvalue="")
    return list(zip(map(Cell, first), *map(_column, others), strict=True))


def _column(column: Sequence[str]) -> list[Cell]:
    title, *cells = column
    known = {cell for cell in cells if cell not in ("", UNKNOWN)}
    if all(map(_FIGURE.fullmatch, known)):
        return [Cell(title, figure=True), *map(_figure, cells)]
    if all(cell.lower() in TONES for cell in known):
        return [Cell(title), *(Cell(cell, tone=TONES.get(cell.lower())) for cell in cells)]
    return [*map(Cell, column)]


def _figure(cell: str) -> Cell:
    match = _FIGURE.fullmatch(cell)
    return (
        Cell(match["value"], match["aside"] or "", figure=True)
        if match
        else Cell(cell, figure=True)
    )
