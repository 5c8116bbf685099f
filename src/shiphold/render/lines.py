"""Lines for a terminal, in which users' and agents' text stays text."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

import click
from rich.cells import cell_len

from shiphold.render.sheet import Row

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """The text without what would drive the terminal."""
    return _CONTROL.sub(" ", text)


def said(
    lead: str, text: str, width: int | None, rows: Sequence[Row] = (), step: str | None = None
) -> Iterator[str]:
    """A sentence wrapped beside its lead, with rows and the next step under it, unwrapped."""
    indent = " " * max(4, cell_len(click.unstyle(lead)))
    first, *rest = _wrapped(plain(text), width and width - len(indent))
    yield lead + first
    yield from (indent + line for line in rest)
    yield from aligned(rows, indent)
    if step:
        yield f"{indent}{click.style('Next:', bold=True)} {plain(step)}"


def aligned(rows: Sequence[Row], indent: str) -> list[str]:
    columns = [[*map(plain, column)] for column in zip(*rows, strict=True) if any(column)]
    for column in columns:
        width = max(map(cell_len, column))
        column[:] = [cell + " " * (width - cell_len(cell)) for cell in column]
    return [(indent + "   ".join(row)).rstrip() for row in zip(*columns, strict=True)]


def _wrapped(text: str, width: int | None) -> list[str]:
    if width is None:
        return [text]
    # A case's id stays whole, to be copied.
    return wrap(text, max(20, width), break_long_words=False, break_on_hyphens=False) or [""]
