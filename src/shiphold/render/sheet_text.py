"""A sheet for a terminal."""

from collections.abc import Iterator

import click

from shiphold.render.lines import aligned, plain, said
from shiphold.render.sheet import Grid, Panel, Sheet, Statement

_COLOURS = {"good": "green", "open": "yellow", "bad": "red", "plain": None}


def render(sheet: Sheet, width: int | None = None) -> str:
    head = f"{click.style(plain(sheet.title), bold=True)}   {plain(sheet.facts)}".rstrip()
    panels = ("\n".join(_panel(panel, width)).strip("\n") for panel in sheet.panels)
    return "\n\n".join(filter(None, [head, *panels])).replace("\n\n\n", "\n\n")


def _panel(panel: Panel, width: int | None) -> Iterator[str]:
    if panel.title:
        yield click.style(f"  {plain(panel.title)}", bold=True)
    for place, block in enumerate(panel.blocks):
        if isinstance(block, Grid) and len(block.rows) > 1:
            header, *rows = aligned(block.rows, "  ")
            yield from [*[""] * bool(place), click.style(header, dim=True), *rows]
            yield from said("  ", block.caption, width) if block.caption else ()
            yield ""
        elif isinstance(block, Statement):
            word = click.style(plain(block.word or ""), fg=_COLOURS[block.tone], bold=True)
            lead = f"  {word}  " if block.word else "  "
            yield from said(lead, block.text, width, step=block.next)
