"""A sheet for a terminal. Colour only repeats the words, and users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

import click
from rich.cells import cell_len

from shiphold.render.sheet import Chart, Grid, Panel, Row, Sheet, Statement

_COLOURS = {"good": "green", "open": "yellow", "bad": "red", "plain": None}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_GAP, _NARROWEST = "   ", 20


def render(sheet: Sheet, width: int | None = None) -> str:
    """Sentences are wrapped at `width`. Tables and commands never are. A step is said once."""
    head = sheet.title and click.style(plain(sheet.title), bold=True) + _GAP + plain(sheet.facts)
    advised: set[str] = set()
    panels = ("\n".join(_panel(panel, width, advised)).strip("\n") for panel in sheet.panels)
    return "\n\n".join(filter(None, [head.rstrip(), *panels])).replace("\n\n\n", "\n\n")


def plain(text: str) -> str:
    """The text without what would drive the terminal."""
    return _CONTROL.sub(" ", text)


def _panel(panel: Panel, width: int | None, advised: set[str]) -> Iterator[str]:
    if panel.title:
        yield click.style(f"  {plain(panel.title)}", bold=True)
    for place, block in enumerate(b for b in panel.blocks if not isinstance(b, Chart)):
        if isinstance(block, Grid) and len(block.rows) > 1:
            header, *rows = (f"  {_GAP.join(row)}".rstrip() for row in _padded(block.rows))
            yield from [*[""] * bool(place), click.style(header, dim=True), *rows]
            yield from _beside("  ", block.caption, width) if block.caption else ()
            yield ""
        elif isinstance(block, Statement):
            yield from _statement(block, width, advised)


def _statement(it: Statement, width: int | None, advised: set[str]) -> Iterator[str]:
    word = it.word and click.style(plain(it.word), fg=_COLOURS[it.tone], bold=True)
    lead = f"  {word}  " if word else "  "
    yield from _beside(lead, it.text, width)
    indent = _indent(lead)
    for *cells, last in _padded(it.cases):
        yield from _beside(indent + "".join(cell + _GAP for cell in cells), last.rstrip(), width)
    if it.next and it.next not in advised:
        advised.add(it.next)
        yield f"{indent}{click.style('Next:', bold=True)} {plain(it.next)}"


def _beside(lead: str, text: str, width: int | None) -> list[str]:
    """The text after its lead, wrapped under itself. A case's id stays whole, to be copied."""
    indent, lines = _indent(lead), [plain(text)]
    if width:
        room = max(_NARROWEST, width - len(indent))
        lines = wrap(lines[0], room, break_long_words=False, break_on_hyphens=False) or [""]
    return [(lead + lines[0]).rstrip(), *(indent + line for line in lines[1:])]


def _indent(lead: str) -> str:
    return " " * max(4, cell_len(click.unstyle(lead)))


def _padded(rows: Sequence[Row]) -> Iterator[Row]:
    """With each cell as wide as its column, and no empty columns."""
    columns = [[*map(plain, column)] for column in zip(*rows, strict=True) if any(column)]
    for column in columns:
        width = max(map(cell_len, column))
        column[:] = [cell + " " * (width - cell_len(cell)) for cell in column]
    return zip(*columns, strict=True)
