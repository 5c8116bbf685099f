"""The two coverage grids, and the cases to write next."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from shiphold.render.sheet import UNKNOWN, Grid, Panel, Row, Sheet, Statement
from shiphold.render.views.screening import left_out
from shiphold.trust.cases.coverage import Cell, Coverage
from shiphold.wording import count, some

_MOST_QUEUED = 20


def sheet(coverage: Coverage) -> Sheet:
    source = f"From {coverage.source}, read on {coverage.read_on}."
    panels = [
        Panel("Cases to write, in order", [_queue(coverage.queue)]),
        Panel("Coverage list × failure mode", [_grid("entry", coverage.entries, source)]),
        Panel("Category × situation", [situations(coverage.situations)]),
        Panel(None, [*_notes(coverage), *left_out(coverage.omissions)]),
    ]
    facts = f"{count(coverage.cases, 'case')}, {count(coverage.empty_cells, 'empty cell')}"
    return Sheet(coverage.suite, facts, panels)


def _queue(cells: Sequence[Cell]) -> Grid | Statement:
    if not cells:
        return Statement(
            "None: every cell has a case, a plan, or a reason to have none.", tone="good"
        )
    rows = [(cell.row, cell.column, cell.stake or UNKNOWN) for cell in cells[:_MOST_QUEUED]]
    more = (
        f"And {len(cells) - len(rows):,} more, which --json lists." if cells[len(rows) :] else None
    )
    return Grid([("entry or category", "failure mode or situation", "at stake"), *rows], more)


def situations(cells: Sequence[Cell]) -> Grid | Statement:
    return _grid("category", cells) if cells else Statement("No case has a category.")


def _grid(title: str, cells: Sequence[Cell], caption: str | None = None) -> Grid:
    header: Row = (title, *dict.fromkeys(cell.column for cell in cells))
    rows = [(row, *map(_cell, own)) for row, own in groupby(cells, lambda cell: cell.row)]
    return Grid([header, *rows], caption)


def _cell(cell: Cell) -> str:
    if cell.is_empty and cell.planned:
        return "planned"
    return "n/a" if cell.not_applicable and not cell.cases else f"{cell.cases:,}"


def _notes(coverage: Coverage) -> Iterator[Statement]:
    if coverage.independence:
        yield Statement(f"Not made from the cases, as the suite states: {coverage.independence}")
    for cell in (*coverage.entries, *coverage.situations):
        if cell.not_applicable:
            yield Statement(f"n/a for {cell.row} × {cell.column}: {cell.not_applicable}")
        elif cell.is_empty and cell.planned:
            yield Statement(f"Planned for {cell.row} × {cell.column}: {cell.planned}")
    for mode, watcher in coverage.monitored_modes.items():
        yield Statement(f"{mode} is watched only in production: {watcher}")
    if cases := coverage.unplaced_cases:
        yield Statement(f"In no cell, for want of `covers` or `failure_modes`: {some(cases)}.")
    if modes := coverage.unchecked_modes:
        yield Statement(f"Failure modes that name no check: {some(modes)}.")
