"""The scorecard for a terminal. Colour only repeats what the words say."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat

import click

from shiphold.gating.scorecards import Result, Unscored
from shiphold.render.labels import PROVISIONAL, SIGN_OFF, gravity, label
from shiphold.render.lines import aligned, plain, said
from shiphold.render.outline import Outline, Point, Section, outline
from shiphold.wording import count

_COLOURS = {"SHIP": "green", "HOLD": "yellow", "BLOCK": "red", "ERROR": "red", "DONE": None}
View = Outline | Unscored


def render(*results: Result, width: int | None = None) -> str:
    """Reasons are wrapped at `width`. Tables and commands never are."""
    views = _views(results)
    blocks = [_sign_off(views, width), *(block for view in views for block in _suite(view, width))]
    if len(views) > 1:
        title = click.style(count(len(views), "suite"), bold=True)
        blocks.append([title, *_verdicts(views)])
        blocks.append([f"  {_badge(min(map(label, views), key=gravity))}  overall"])
    return _joined(blocks)


def summary(*results: Result) -> str:
    """Only the changes to the gate, and a line for each suite."""
    views = _views(results)
    return _joined([_sign_off(views, None), _verdicts(views)])


def _views(results: Sequence[Result]) -> list[View]:
    return [each if isinstance(each, Unscored) else outline(each) for each in results]


def _joined(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _sign_off(views: list[View], width: int | None) -> list[str]:
    changes = [
        Point(f"{view.suite}: {change}" if len(views) > 1 else change)
        for view in views
        if isinstance(view, Outline)
        for change in view.sign_off
    ]
    lines = [line for change in changes for line in _point("  - ", change, width)]
    return lines and [click.style(SIGN_OFF, fg="yellow", bold=True), *lines]


def _verdicts(views: list[View]) -> list[str]:
    return [f"  {_badge(label(view))}  {plain(view.suite)}" for view in views]


def _suite(view: View, width: int | None) -> Iterator[list[str]]:
    name = click.style(plain(view.suite), bold=True)
    if isinstance(view, Unscored):
        yield [name]
        yield _under(label(view), [*map(Point, view.message.splitlines())], width)
        return
    yield [f"{name}   {view.facts}"]
    for table in view.tables:
        header, *rows = aligned(table, "  ")
        yield [click.style(header, dim=True), *rows]
    for section in view.sections:
        yield from _section(section, width)
    if len(view.sections) > 1 and view.verdict:
        yield [f"  {_badge(label(view))}  overall"]
    if view.run:
        yield [click.style(f"  Run: {plain(view.run)}", dim=True)]


def _section(section: Section, width: int | None) -> Iterator[list[str]]:
    if section.title:
        yield [f"  {plain(section.title)}   {section.change or ''}".rstrip()]
    if section.verdict:
        yield _under(label(section), section.reasons, width)
    yield [line for note in section.notes for line in _point("  ", note, width)]


def _under(verdict: str, reasons: list[Point], width: int | None) -> list[str]:
    first = f"  {_badge(verdict)}  "
    leads = chain([first], repeat(" " * len(click.unstyle(first))))
    pairs = zip(leads, reasons, strict=False)
    return [line for lead, reason in pairs for line in _point(lead, reason, width)]


def _point(lead: str, point: Point, width: int | None) -> Iterator[str]:
    return said(lead, point.text, width, point.cases, point.next)


def _badge(verdict: str) -> str:
    return click.style(
        verdict.ljust(5), fg=_COLOURS.get(verdict.removesuffix(PROVISIONAL), "yellow"), bold=True
    )
