"""Every attempt's scores, as columns. No text of any agent is kept in memory."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice, pairwise
from operator import attrgetter

import numpy as np

from shiphold.records.attempt import Attempt
from shiphold.records.caveat import Caveat
from shiphold.records.columns import Columns
from shiphold.records.marks import (
    FIRST_RERUN,
    FIRST_SCREEN,
    Grid,
    Mark,
    Marks,
    Tally,
    counted_rounds,
)
from shiphold.records.overhead import Overhead
from shiphold.records.packing import coded, pack
from shiphold.records.rows import Rows
from shiphold.stats.types import Counts, Flags

_BLOCK = 2048  # attempts that stay in the processor's cache while each field is read
_VARIANT = attrgetter("variant")
_EXTRAS = [*map(attrgetter, ("model_ids", "judged", "simulator_calls"))]

Pack = Callable[[Sequence[Attempt], Counts], Rows]


def _last_and_retried(rows: Rows) -> tuple[Rows, Rows]:
    trials = rows["case"].astype(np.int64) << 32 | rows["trial"]
    if (np.diff(trials) > 0).all():
        return rows, Rows.none()
    order = np.lexsort((rows["attempt"], trials))
    is_last = np.append(np.diff(trials[order]) > 0, True)
    return rows.at(order[is_last]), rows.at(order[~is_last])


class Column:
    """The attempts of one variant. Unknown counters are NaN."""

    def __init__(self, cases: dict[str, int], least_rounds: int | None, packed: Pack) -> None:
        self.models: set[str] = set()
        self.overhead = Overhead()
        self.caveats: list[Caveat] = []
        self._cases = cases
        self._least_rounds = least_rounds
        self._packed = packed
        self._chunks = [Rows.none()]
        self._pending: list[Attempt] = []
        self._trials: tuple[Rows, Rows] | None = None
        self._rounds: tuple[Rows, int] | None = None
        self._grid: tuple[Rows, Grid] | None = None

    def add(self, attempt: Attempt) -> None:
        self._cases.setdefault(attempt.case, len(self._cases))
        self._pending.append(attempt)
        self.note(attempt)
        if len(self._pending) >= _BLOCK:
            self._pack()

    def note(self, attempt: Attempt) -> None:
        """Keep what the attempt's row has no room for."""
        if attempt.judged or attempt.simulator_calls:
            self.overhead.add(attempt)
        if attempt.model_ids:
            self.models.update(attempt.model_ids)

    def take(self, rows: Rows) -> None:
        self._pack()
        self._chunks.append(rows)

    def adopt(self, other: "Column", cases: Counts) -> None:
        """Take the other's attempts, reruns aside. `cases` renumbers; −1 leaves a case out."""
        theirs = other.without_reruns(other.attempts)
        rows = theirs.but({"case": cases[theirs["case"]]})
        self.take(rows.at(rows["case"] >= 0))
        self.caveats += other.caveats
        self.models |= other.models
        self.overhead.absorb(other.overhead)

    def remarked(self, remark: Callable[[Rows], Rows]) -> "Column":
        rows, twin = remark(self.attempts), copy.copy(self)
        twin._chunks, twin._pending, twin._trials, twin._grid = [rows], [], None, None
        return twin

    def _pack(self) -> None:
        if self._pending:
            block, self._pending = self._pending, []
            self._chunks.append(self._packed(block, coded(block, "case", self._cases)))

    @property
    def attempts(self) -> Rows:
        self._pack()
        if len(self._chunks) > 1:
            self._chunks, self._trials = [Rows.joined(self._chunks)], None
        return self._chunks[0]

    @property
    def trials(self) -> Rows:
        """The last attempt of each trial, reruns included, by case and then by trial."""
        return self._sorted()[0]

    @property
    def retried(self) -> Rows:
        """The attempts that another one followed."""
        return self._sorted()[1]

    def _sorted(self) -> tuple[Rows, Rows]:
        rows = self.attempts
        if self._trials is None:
            self._trials = _last_and_retried(rows)
        return self._trials

    @property
    def made(self) -> Rows:
        """The attempts that this run paid for."""
        return self.attempts.at(~self.attempts["stored"])

    def are_reruns(self, rows: Rows) -> Flags:
        if self._least_rounds is None or rows["trial"].max(initial=0) < self._least_rounds:
            return np.zeros(len(rows), bool)
        if self._rounds is None or self._rounds[0] is not self.trials:
            rounds = counted_rounds(self.trials["trial"], len(self._cases), self._least_rounds)
            self._rounds = self.trials, rounds
        return np.asarray(rows["trial"] >= self._rounds[1])

    def without_reruns(self, rows: Rows) -> Rows:
        return rows.at(~self.are_reruns(rows))

    def tally(self, rows: Rows | None = None) -> Tally:
        """Of these trials, or else of all but the reruns."""
        rows = self.without_reruns(self.trials) if rows is None else rows
        return Tally.of(rows["case"].astype(np.int64), rows["mark"], len(self._cases))

    def grid(self) -> Grid:
        rows = self.trials
        if self._grid is None or self._grid[0] is not rows:
            ranges = pairwise((0, FIRST_RERUN, FIRST_SCREEN, 2 * FIRST_SCREEN))
            self._grid = rows, Grid(*(self._spread(first, end) for first, end in ranges))
        return self._grid[1]

    def _spread(self, first: int, end: int) -> Marks:
        rows = self.trials
        within = (rows["trial"] >= first) & (rows["trial"] < end)
        columns = rows["trial"][within] - first
        marks = np.full((len(self._cases), columns.max(initial=-1) + 1), Mark.NOT_RUN, np.int8)
        marks[rows["case"][within], columns] = rows["mark"][within]
        return marks


class Table:
    """The attempts of every variant, over one list of cases."""

    def __init__(
        self,
        variants: Iterable[str] = (),
        cases: Iterable[str] = (),
        *,
        least_rounds: int | None = None,
        named: Sequence[str] = (),
        judges: Iterable[str] = (),
    ) -> None:
        """Of the attempts' checks and scores, only the `named` ones and the `judges` are kept.

        `least_rounds` is that of a run. Results from elsewhere have no rounds and no reruns.
        """
        self.judges = tuple(judges)
        self._cases = {case: index for index, case in enumerate(cases)}
        self._least_rounds = least_rounds
        self._packed = partial(pack, named=named, judges=self.judges)
        self.variants = {name: self._column() for name in variants}

    def _column(self) -> Column:
        return Column(self._cases, self._least_rounds, self._packed)

    def remarked(self, remark: Callable[[Rows], Rows]) -> "Table":
        """A table of the attempts so far, as `remark` changes them."""
        twin = copy.copy(self)
        twin.variants = {name: column.remarked(remark) for name, column in self.variants.items()}
        return twin

    def overhead(self) -> Overhead:
        """Of all variants together."""
        total = Overhead()
        for column in self.variants.values():
            total.absorb(column.overhead)
        return total

    @property
    def cases(self) -> list[str]:
        return list(self._cases)

    def grids(self) -> dict[str, Grid]:
        return {name: column.grid() for name, column in self.variants.items()}

    def _column_of(self, variant: str) -> Column:
        if variant not in self.variants:
            self.variants[variant] = self._column()
        return self.variants[variant]

    def add(self, attempt: Attempt) -> None:
        self._column_of(attempt.variant).add(attempt)

    def extend(self, attempts: Iterable[Attempt]) -> None:
        if isinstance(attempts, Columns):
            self._take_columns(attempts)
            return
        rest = iter(attempts)
        while block := list(islice(rest, _BLOCK)):
            self._take(block)

    def _take(self, block: Sequence[Attempt]) -> None:
        try:
            cases = coded(block, "case", self._cases)
        except KeyError:
            cases = self._positions(attempt.case for attempt in block)
        rows, names = self._packed(block, cases), dict.fromkeys(map(_VARIANT, block))
        variants = coded(block, "variant", {name: code for code, name in enumerate(names)})
        for code, name in enumerate(names):
            self._column_of(name).take(rows.at(variants == code))
        if any(any(map(extra, block)) for extra in _EXTRAS):
            for attempt in block:
                self.variants[attempt.variant].note(attempt)

    def _take_columns(self, columns: Columns) -> None:
        rows = columns.rows.but({"case": self._positions(columns.cases)[columns.rows["case"]]})
        order = np.lexsort((rows["trial"], rows["case"], columns.variant))
        parts = np.split(order, np.cumsum(np.bincount(columns.variant))[:-1])
        for name, at in zip(columns.variants, parts, strict=True):
            self._column_of(name).take(rows.at(at))

    def _positions(self, cases: Iterable[str]) -> Counts:
        known = self._cases
        return np.array([known.setdefault(case, len(known)) for case in cases], np.int32)
