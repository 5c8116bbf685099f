"""Which parts of the agent's job have cases, by a list that was not made from the cases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Literal

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.suite.declared import check_names
from shiphold.suite.gaps import omissions, why_no_outside_source
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.declared import (
    LEVELS,
    SITUATIONS,
    Category,
    CoverageList,
    Level,
    Reference,
)
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.cases.list_order import why_fitted

ANY_FAILURE = "any failure"
"""The one column of a suite that names no failure modes."""
MAX_CELLS = 200_000


class Cell(Struct, frozen=True):
    grid: Literal["entries", "situations"]
    row: str
    """An entry of the coverage list, or a category."""
    column: str
    """A failure mode, or a situation."""
    cases: int
    not_applicable: str | None = None
    stake: Level | None = None
    """The failure mode's highest cost, or the category's worth."""
    planned: str | None = None

    @property
    def is_empty(self) -> bool:
        return not self.cases and self.not_applicable is None


class Coverage(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/coverage@1"
    suite: str
    cases: int
    source: str
    read_on: str
    independence: str | None
    """Somebody's word that the list was not made from the cases."""
    entries: list[Cell]
    """Coverage list × failure mode. Rows with more empty cells come first."""
    situations: list[Cell]
    """Category × situation, in the same order."""
    empty_cells: int
    queue: list[Cell]
    """The empty cells that are not planned, in the order in which to write their cases."""
    unplaced_cases: list[str]
    """Those in no cell of `entries`."""
    unchecked_modes: list[str]
    monitored_modes: dict[str, str]
    """Those that have no column, each with what watches it in production."""
    omissions: list[str]


def coverage_of(suite: Suite) -> Coverage:
    """Raises InputError when the list has no outside source."""
    listed = _outside_list(suite)
    named = list(suite.failure_modes) or sorted({m for c in suite.cases for m in c.failure_modes})
    monitored = {name: m.monitored_by for name, m in suite.failure_modes.items() if m.monitored_by}
    modes = [mode for mode in named if mode not in monitored]
    if len(listed.entries) * len(modes) > MAX_CELLS:
        message = f"the grid would have over {MAX_CELLS:,} cells. Merge entries or failure modes"
        raise InputError(message, suite.path)
    places = {str(case.id): _places(case, suite, bool(modes)) for case in suite.cases}
    cases = Counter(place for own in places.values() for place in own)
    entries = _emptiest_first(_entry_cells(suite, listed, modes, cases))
    situations = _emptiest_first(situation_cells(suite))
    cells = {(cell.row, cell.column) for cell in entries}
    return Coverage(
        suite=suite.name,
        cases=len(suite.cases),
        source=listed.source or "",
        read_on=listed.read_on or "",
        independence=listed.independence,
        entries=entries,
        situations=situations,
        empty_cells=sum(cell.is_empty for cell in (*entries, *situations)),
        queue=_queue([*entries, *situations]),
        unplaced_cases=[case for case, own in places.items() if cells.isdisjoint(own)],
        unchecked_modes=[
            n for n, m in suite.failure_modes.items() if not (m.checks or m.monitored_by)
        ],
        monitored_modes=monitored,
        omissions=omissions(suite),
    )


def categories_of(suite: Suite) -> dict[str, Category]:
    """Those that the suite declares, or else those that its cases name."""
    named = (case.category for case in suite.cases if case.category)
    return suite.categories or dict.fromkeys(named, Category())


def _outside_list(suite: Suite) -> CoverageList:
    if (gap := why_no_outside_source(suite)) or suite.coverage is None:
        raise refuse_at(
            suite,
            f"{gap}, and cases always cover a list that was made from them. Under `coverage`, "
            "give the `entries` of a document written for another purpose, such as the product "
            "spec or the help centre's topics, with its `source` and `read_on`, and no `draft`",
            key="coverage",
        )
    if gap := why_fitted(suite):
        raise refuse_at(
            suite,
            f"{gap}, so it may have been fitted to them. If it was not, say under `coverage` who "
            'vouches for that and how, such as `independence: "Ann copied every heading of the '
            'source"`. Otherwise, first write it anew from the source alone',
            key="coverage",
        )
    return suite.coverage


def declared_or_evident(case: Case, suite: Suite) -> tuple[Sequence[str], Sequence[str]]:
    """The entries that a case covers, and its failure modes.

    A case from traffic needs to name neither, so that the drafted lists can be replaced freely.
    """
    if not (case.provenance and case.provenance.trace_id):
        return case.covers, case.failure_modes
    calls = case.reference.tool_calls or () if isinstance(case.reference, Reference) else ()
    checks = {*check_names(case, suite.checks)}
    modes = [
        name
        for name, mode in suite.failure_modes.items()
        if checks & {*mode.checks} and (not mode.categories or case.category in mode.categories)
    ]
    return case.covers or [
        *(c.name for c in calls),
        *situations_of(case),
    ], case.failure_modes or modes


def _places(case: Case, suite: Suite, has_modes: bool) -> set[tuple[str, str]]:
    covers, modes = declared_or_evident(case, suite)
    return set(product(covers, modes if has_modes else [ANY_FAILURE]))


def _entry_cells(
    suite: Suite, listed: CoverageList, modes: list[str], cases: Counter[tuple[str, str]]
) -> Iterator[Cell]:
    costs = {mode: _highest_cost(mode, suite) for mode in modes or [ANY_FAILURE]}
    for entry, (mode, cost) in product(listed.listed, costs.items()):
        excuse, plan = entry.not_applicable.get(mode), entry.planned.get(mode)
        yield Cell("entries", entry.id, mode, cases[entry.id, mode], excuse, cost, plan)


def _highest_cost(mode: str, suite: Suite) -> Level | None:
    threatened = suite.failure_modes[mode].categories if mode in suite.failure_modes else ()
    categories = (c for name, c in suite.categories.items() if not threatened or name in threatened)
    return max((category.cost_of(mode) for category in categories), key=_rank, default=None)


def situation_cells(suite: Suite) -> Iterator[Cell]:
    cases = Counter((case.category, each) for case in suite.cases for each in situations_of(case))
    by_share = sorted(categories_of(suite).items(), key=lambda item: -(item[1].share or 0))
    for (name, category), situation in product(by_share, SITUATIONS):
        excuse, plan = category.not_applicable.get(situation), category.planned.get(situation)
        number = cases[name, situation]
        yield Cell("situations", name, situation, number, excuse, category.worth, plan)


def situations_of(case: Case) -> set[str]:
    return {*case.situations, *(["multi_turn"] if case.has_turns else [])}


def _emptiest_first(cells: Iterable[Cell]) -> list[Cell]:
    listed = list(cells)
    empty = Counter(cell.row for cell in listed if cell.is_empty)
    return sorted(listed, key=lambda cell: -empty[cell.row])


def _queue(cells: list[Cell]) -> list[Cell]:
    """The highest stakes first, and at equal stakes the rows that have no case at all."""
    touched = {(cell.grid, cell.row) for cell in cells if cell.cases}
    empty = (cell for cell in cells if cell.is_empty and not cell.planned)
    return sorted(empty, key=lambda cell: (-_rank(cell.stake), (cell.grid, cell.row) in touched))


def _rank(level: Level | None) -> int:
    """What nobody has rated is taken to be of medium weight."""
    return LEVELS.index(level or "medium")
