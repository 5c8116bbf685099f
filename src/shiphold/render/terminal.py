"""The scorecard for a terminal. Colour only repeats what the words say."""

import re
from collections.abc import Iterator

import click
from rich.cells import cell_len

from shiphold.render.outline import Point, Row, Section, outline
from shiphold.scorecard.model import Scorecard

_COLOURS = {"ship": "green", "hold": "yellow", "block": "red"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def render(card: Scorecard) -> str:
    view = outline(card)
    blocks = [[f"{click.style(plain(view.suite), bold=True)}   {view.facts}"]]
    for table in view.tables:
        header, *rows = _aligned(table, "  ")
        blocks.append([click.style(header, dim=True), *rows])
    for section in view.sections:
        blocks += _section(section)
    if len(view.sections) > 1 and view.verdict:
        blocks.append([f"  {_badge(view.verdict)}  overall"])
    if view.run:
        blocks.append([click.style(f"  Run: {plain(view.run)}", dim=True)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def plain(text: str) -> str:
    """Users' and agents' text must not drive the terminal."""
    return _CONTROL.sub(" ", text)


def _section(section: Section) -> Iterator[list[str]]:
    if section.title:
        yield [f"  {plain(section.title)}   {section.change or ''}".rstrip()]
    if section.verdict:
        lead = [f"  {_badge(section.verdict)}  ", *[" " * 9] * (len(section.reasons) - 1)]
        yield [line for pair in zip(lead, section.reasons, strict=True) for line in _point(*pair)]
    yield [line for note in section.notes for line in _point("  ", note)]


def _point(lead: str, point: Point) -> Iterator[str]:
    yield lead + plain(point.text)
    indent = " " * max(4, cell_len(click.unstyle(lead)))
    yield from _aligned(point.cases, indent)
    if point.next:
        yield f"{indent}{click.style('Next:', bold=True)} {plain(point.next)}"


def _badge(verdict: str) -> str:
    return click.style(verdict.upper().ljust(5), fg=_COLOURS[verdict], bold=True)


def _aligned(rows: list[Row], indent: str) -> list[str]:
    columns = [[*map(plain, column)] for column in zip(*rows, strict=True) if any(column)]
    for column in columns:
        width = max(map(cell_len, column))
        column[:] = [cell + " " * (width - cell_len(cell)) for cell in column]
    return [(indent + "   ".join(row)).rstrip() for row in zip(*columns, strict=True)]
