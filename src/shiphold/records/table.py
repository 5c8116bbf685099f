"""Every attempt's scores, as columns. No text of any agent is kept in memory."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiphold.exchange import UNFINISHED, Outcome
from shiphold.records.attempt import Attempt, Grade
from shiphold.records.marks import FIRST_RERUN, FIRST_SCREEN, Grid, Mark, Marks, Tally
from shiphold.stats.types import Counts, Flags, Floats

COUNTERS = (
    "cost_usd",
    "latency_ms",
    "tokens_input",
    "tokens_cached",
    "tokens_output",
    "tool_calls",
)
_OUTCOMES = tuple(Outcome)

Rows = NDArray[Any]
_FIELDS = [
    *[("case", "i4"), ("trial", "i8"), ("attempt", "i4")],
    *[("outcome", "i1"), ("mark", "i1"), ("stored", "?")],
    *[(name, "f8") for name in COUNTERS],
]
_CHECK_VALUES = {"pass": 1.0, "fail": 0.0, "error": None}
_OUTCOME_CODES = {outcome: code for code, outcome in enumerate(_OUTCOMES)}
_CHUNK = 4096
_counters = attrgetter(*COUNTERS)


def mark_of(graded: Attempt | Grade, outcome: Outcome = Outcome.OK) -> Mark:
    if outcome is not Outcome.OK:
        return Mark.UNFINISHED if outcome in UNFINISHED else Mark.UNMEASURED
    if graded.passed is None:
        return Mark.ERRED
    if graded.passed:
        return Mark.PASSED
    return Mark.FAILED_AND_ERRED if "error" in (graded.checks or {}).values() else Mark.FAILED


def _value_named(attempt: Attempt, name: str) -> float | None:
    if verdict := (attempt.checks or {}).get(name):
        return _CHECK_VALUES[verdict]
    return (attempt.scores or {}).get(name)


def named_values(rows: Rows, name: str) -> Floats:
    """Each row's score of this name, or its check's verdict as 1 or 0."""
    return (
        rows[f":{name}"] if f":{name}" in (rows.dtype.names or ()) else np.full(len(rows), np.nan)
    )


def answered(rows: Rows) -> Flags:
    return np.asarray(rows["outcome"] == _OUTCOME_CODES[Outcome.OK])


def rank_in_case(cases: Counts) -> Counts:
    """For rows that are sorted by case: 0 for the first of each case, 1 for its next, and so on."""
    return np.arange(len(cases)) - np.searchsorted(cases, cases)


def count_outcomes(rows: Rows) -> dict[str, int]:
    counts = np.bincount(rows["outcome"]).tolist()
    return {_OUTCOMES[code].value: n for code, n in enumerate(counts) if n}


def total_cost(attempts: Rows) -> float | None:
    """Unknown unless every attempt that got an answer reported its cost."""
    reported = ~np.isnan(attempts["cost_usd"])
    if not reported.any() or not reported[answered(attempts)].all():
        return None
    return float(attempts["cost_usd"][reported].sum())


class Column:
    """The attempts of one variant. Unknown counters are NaN."""

    def __init__(self, cases: dict[str, int], has_reruns: bool, named: Sequence[str]) -> None:
        self.models: set[str] = set()
        self._cases = cases
        self._has_reruns = has_reruns
        self._named = named
        self._row = np.dtype([*_FIELDS, *((f":{name}", "f8") for name in named)])
        self._chunks = [np.empty(0, self._row)]
        self._pending: list[tuple[Any, ...]] = []
        self._trials: tuple[Rows, Rows] | None = None
        self._grid: tuple[Rows, Grid] | None = None

    def add(self, a: Attempt) -> None:
        case = self._cases.setdefault(a.case, len(self._cases))
        row: tuple[Any, ...] = (
            case,
            a.trial,
            a.attempt,
            _OUTCOME_CODES[a.outcome],
            mark_of(a, a.outcome),
            a.stored,
            *_counters(a),
        )
        if self._named:
            row += tuple(_value_named(a, name) for name in self._named)
        self._pending.append(row)
        if a.model_ids:
            self.models.update(a.model_ids)
        if len(self._pending) >= _CHUNK:
            self._pack()

    def adopt(self, other: "Column", cases: Counts) -> None:
        """Take the other's attempts, reruns aside. `cases` renumbers; −1 leaves a case out."""
        theirs = other.without_reruns(other.attempts)
        rows = np.empty(len(theirs), self._row)
        for field in self._row.names or ():
            rows[field] = theirs[field] if field in (theirs.dtype.names or ()) else np.nan
        rows["case"] = cases[rows["case"]]
        self._chunks.append(rows[rows["case"] >= 0])
        self.models |= other.models

    def _pack(self) -> None:
        self._chunks.append(np.array(self._pending, self._row))
        self._pending.clear()

    @property
    def attempts(self) -> Rows:
        if self._pending:
            self._pack()
        if len(self._chunks) > 1:
            self._chunks, self._trials = [np.concatenate(self._chunks)], None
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
            order = np.lexsort((rows["attempt"], rows["trial"], rows["case"]))
            last = np.ones(len(rows), bool)
            last[:-1] = np.diff(rows["case"][order]) | np.diff(rows["trial"][order])
            self._trials = rows[order[last]], rows[order[~last]]
        return self._trials

    @property
    def made(self) -> Rows:
        """The attempts that this run paid for."""
        rows = self.attempts
        return rows[~rows["stored"]] if rows["stored"].any() else rows

    def without_reruns(self, rows: Rows) -> Rows:
        """Reruns were chosen for their results, so they stay out of every rate."""
        reruns = rows["trial"] >= FIRST_RERUN
        return rows[~reruns] if self._has_reruns and reruns.any() else rows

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
        has_reruns: bool = False,
        named: Sequence[str] = (),
    ) -> None:
        """Of the attempts' checks and scores, only the `named` ones are kept."""
        self._cases = {case: index for index, case in enumerate(cases)}
        self._has_reruns = has_reruns
        self._named = named
        self.variants = {name: Column(self._cases, has_reruns, named) for name in variants}

    @property
    def cases(self) -> list[str]:
        return list(self._cases)

    def grids(self) -> dict[str, Grid]:
        return {name: column.grid() for name, column in self.variants.items()}

    def add(self, attempt: Attempt) -> None:
        if attempt.variant not in self.variants:
            self.variants[attempt.variant] = Column(self._cases, self._has_reruns, self._named)
        self.variants[attempt.variant].add(attempt)

    def extend(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            self.add(attempt)
