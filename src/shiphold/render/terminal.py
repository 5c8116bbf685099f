"""The scorecard for a terminal. Colour only repeats what the words say."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

import click
from rich.cells import cell_len

from shiphold.gating.scorecards import Result, Scorecards, Unscored
from shiphold.render.outline import Outline, Point, Row, Section, outline
from shiphold.wording import count

_COLOURS = {"ship": "green", "hold": "yellow", "block": "red", "error": "red", "done": None}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def render(*results: Result, width: int | None = None) -> str:
    """Reasons are wrapped at `width`. Tables and commands never are."""
    views = [each if isinstance(each, Unscored) else outline(each) for each in results]
    blocks = [block for view in views for block in _suite(view, width)]
    if len(views) > 1:
        blocks.append(_summary(views, Scorecards.of(results).verdict))
    return "\n\n".join("\n".join(block) for block in blocks if block)


def plain(text: str) -> str:
    """Users' and agents' text must not drive the terminal."""
    return _CONTROL.sub(" ", text)


def _suite(view: Outline | Unscored, width: int | None) -> Iterator[list[str]]:
    name = click.style(plain(view.suite), bold=True)
    if isinstance(view, Unscored):
        first, *rest = map(plain, view.message.splitlines() or [""])
        yield from ([name], [f"  {_badge('error')}  {first}", *(" " * 9 + line for line in rest)])
        return
    yield [f"{name}   {view.facts}"]
    for table in view.tables:
        header, *rows = _aligned(table, "  ")
        yield [click.style(header, dim=True), *rows]
    for section in view.sections:
        yield from _section(section, width)
    if len(view.sections) > 1 and view.verdict:
        yield [f"  {_badge(view.verdict)}  overall"]
    if view.run:
        yield [click.style(f"  Run: {plain(view.run)}", dim=True)]


def _summary(views: Sequence[Outline | Unscored], verdict: str | None) -> list[str]:
    def line(view: Outline | Unscored) -> str:
        own = "error" if isinstance(view, Unscored) else view.verdict or "done"
        return f"  {_badge(own)}  {plain(view.suite)}"

    title = click.style(count(len(views), "suite"), bold=True)
    return [title, *map(line, views), "", f"  {_badge(verdict or 'done')}  overall"]


def _section(section: Section, width: int | None) -> Iterator[list[str]]:
    if section.title:
        yield [f"  {plain(section.title)}   {section.change or ''}".rstrip()]
    if section.verdict:
        lead = [f"  {_badge(section.verdict)}  ", *[" " * 9] * (len(section.reasons) - 1)]
        pairs = zip(lead, section.reasons, strict=True)
        yield [line for start, reason in pairs for line in _point(start, reason, width)]
    yield [line for note in section.notes for line in _point("  ", note, width)]


def _point(lead: str, point: Point, width: int | None) -> Iterator[str]:
    indent = " " * max(4, cell_len(click.unstyle(lead)))
    first, *rest = _wrapped(plain(point.text), width and width - len(indent))
    yield lead + first
    yield from (indent + line for line in rest)
    yield from _aligned(point.cases, indent)
    if point.next:
        yield f"{indent}{click.style('Next:', bold=True)} {plain(point.next)}"


def _wrapped(text: str, width: int | None) -> list[str]:
    if width is None:
        return [text]
    # A case's id stays whole, to be copied.
    return wrap(text, max(20, width), break_long_words=False, break_on_hyphens=False) or [""]


def _badge(verdict: str) -> str:
    return click.style(verdict.upper().ljust(5), fg=_COLOURS[verdict], bold=True)


def _aligned(rows: list[Row], indent: str) -> list[str]:
    columns = [[*map(plain, column)] for column in zip(*rows, strict=True) if any(column)]
    for column in columns:
        width = max(map(cell_len, column))
        column[:] = [cell + " " * (width - cell_len(cell)) for cell in column]
    return [(indent + "   ".join(row)).rstrip() for row in zip(*columns, strict=True)]
