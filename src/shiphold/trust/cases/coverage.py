"""Which parts of the agent's job have cases, by a list that was not made from the cases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Literal

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.suite.gaps import omissions, why_no_outside_source
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.declared import LEVELS, SITUATIONS, Category, CoverageList, Level
from shiphold.suite.schema.suite_file import Case
from shiphold.vcs.git import Repository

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

    @property
    def is_empty(self) -> bool:
        return not self.cases and self.not_applicable is None


class Coverage(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/coverage@1"
    suite: str
    cases: int
    source: str
    read_on: str
    follows_cases: bool
    """Whether git shows the suite before its list, which may then have been fitted to the cases."""
    entries: list[Cell]
    """Coverage list × failure mode. Rows with more empty cells come first."""
    situations: list[Cell]
    """Category × situation, in the same order."""
    empty_cells: int
    queue: list[Cell]
    """The empty cells, in the order in which to write their cases."""
    unplaced_cases: list[str]
    """Those in no cell of `entries`."""
    unchecked_modes: list[str]
    omissions: list[str]


def coverage_of(suite: Suite) -> Coverage:
    """Raises InputError when the list has no outside source."""
    listed = _outside_list(suite)
    modes = list(suite.failure_modes) or sorted({m for c in suite.cases for m in c.failure_modes})
    if len(listed.entries) * len(modes) > MAX_CELLS:
        message = f"the grid would have over {MAX_CELLS:,} cells. Merge entries or failure modes"
        raise InputError(message, suite.path)
    entries = _emptiest_first(_entry_cells(suite, listed, modes))
    situations = _emptiest_first(situation_cells(suite))
    queue = _queue([*entries, *situations])
    return Coverage(
        suite=suite.name,
        cases=len(suite.cases),
        source=listed.source or "",
        read_on=listed.read_on or "",
        follows_cases=_follows_cases(suite),
        entries=entries,
        situations=situations,
        empty_cells=len(queue),
        queue=queue,
        unplaced_cases=[str(case.id) for case in suite.cases if not _places(case, bool(modes))],
        unchecked_modes=[name for name, mode in suite.failure_modes.items() if not mode.checks],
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
    return suite.coverage


def _follows_cases(suite: Suite) -> bool:
    if (repository := Repository.around(suite.folder)) is None or not repository.commit_of("HEAD"):
        return False
    file = str(suite.folder.resolve() / suite.path.name)
    first, first_with_list = (
        repository.git("--literal-pathspecs", "log", "--format=%H", *only, "--", file).split()[-1:]
        for only in ((), ("-Sread_on",))
    )
    return first != first_with_list


def _places(case: Case, has_modes: bool) -> set[tuple[str, str]]:
    return set(product(case.covers, case.failure_modes if has_modes else [ANY_FAILURE]))


def _entry_cells(suite: Suite, listed: CoverageList, modes: list[str]) -> Iterator[Cell]:
    cases = Counter(place for case in suite.cases for place in _places(case, bool(modes)))
    costs = {mode: _highest_cost(mode, suite) for mode in modes or [ANY_FAILURE]}
    for entry, (mode, cost) in product(listed.listed, costs.items()):
        excuse = entry.not_applicable.get(mode)
        yield Cell("entries", entry.id, mode, cases[entry.id, mode], excuse, cost)


def _highest_cost(mode: str, suite: Suite) -> Level | None:
    threatened = suite.failure_modes[mode].categories if mode in suite.failure_modes else ()
    categories = (c for name, c in suite.categories.items() if not threatened or name in threatened)
    return max((category.cost_of(mode) for category in categories), key=_rank, default=None)


def situation_cells(suite: Suite) -> Iterator[Cell]:
    cases = Counter((case.category, each) for case in suite.cases for each in situations_of(case))
    by_share = sorted(categories_of(suite).items(), key=lambda item: -(item[1].share or 0))
    for (name, category), situation in product(by_share, SITUATIONS):
        excuse = category.not_applicable.get(situation)
        yield Cell("situations", name, situation, cases[name, situation], excuse, category.worth)


def situations_of(case: Case) -> set[str]:
    return {*case.situations, *(["multi_turn"] if case.has_turns else [])}


def _emptiest_first(cells: Iterable[Cell]) -> list[Cell]:
    listed = list(cells)
    empty = Counter(cell.row for cell in listed if cell.is_empty)
    return sorted(listed, key=lambda cell: -empty[cell.row])


def _queue(cells: list[Cell]) -> list[Cell]:
    """The highest stakes first, and at equal stakes the rows that have no case at all."""
    touched = {(cell.grid, cell.row) for cell in cells if cell.cases}
    empty = (cell for cell in cells if cell.is_empty)
    return sorted(empty, key=lambda cell: (-_rank(cell.stake), (cell.grid, cell.row) in touched))


def _rank(level: Level | None) -> int:
    """What nobody has rated is taken to be of medium weight."""
    return LEVELS.index(level or "medium")
