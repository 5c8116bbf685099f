"""Every attempt's scores, as columns. No text of any agent is kept in memory."""

import copy
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiphold.exchange import UNFINISHED, Outcome
from shiphold.records.attempt import Attempt, CheckVerdict, Grade
from shiphold.records.marks import FIRST_RERUN, FIRST_SCREEN, Grid, Mark, Marks, Tally
from shiphold.records.overhead import Overhead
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
_CHECK_MARKS = {"pass": Mark.PASSED, "fail": Mark.FAILED, "error": Mark.ERRED, None: Mark.NOT_RUN}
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


def _judged_fields(judges: Sequence[str]) -> list[tuple[str, str]]:
    """`plain` is the mark that the checks other than judges give."""
    each = [field for name in judges for field in ((f"?{name}", "i1"), (f"~{name}", "f8"))]
    return each and [("plain", "i1"), *each]


def _judged_values(a: Attempt, judges: Sequence[str]) -> tuple[float | None, ...]:
    checks, judged = a.checks or {}, a.judged or {}
    plain = {verdict for name, verdict in checks.items() if name not in judges}
    values: list[float | None] = [_mark_of_all(plain) if checks else mark_of(a)]
    for name in judges:
        values += _CHECK_MARKS[checks.get(name)], judged[name].score if name in judged else None
    return tuple(values)


def _mark_of_all(verdicts: set[CheckVerdict]) -> Mark:
    if {"fail", "error"} <= verdicts:
        return Mark.FAILED_AND_ERRED
    return _CHECK_MARKS[
        next((each for each in ("fail", "error", "pass") if each in verdicts), None)
    ]


def judge_marks(rows: Rows, name: str) -> Marks:
    """`NOT_RUN` where the case has no such judge."""
    return rows[f"?{name}"]


def judge_scores(rows: Rows, name: str) -> Floats:
    return rows[f"~{name}"]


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

    def __init__(
        self, cases: dict[str, int], has_reruns: bool, named: Sequence[str], judges: Sequence[str]
    ) -> None:
        self.models: set[str] = set()
        self.overhead = Overhead()
        self._judges = judges
        self._cases = cases
        self._has_reruns = has_reruns
        self._named = named
        self._row = np.dtype(
            [*_FIELDS, *((f":{name}", "f8") for name in named), *_judged_fields(judges)]
        )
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
        if self._judges:
            row += _judged_values(a, self._judges)
        self._pending.append(row)
        if a.judged or a.simulator_cost_usd is not None:
            self.overhead.add(a)
        if a.model_ids:
            self.models.update(a.model_ids)
        if len(self._pending) >= _CHUNK:
            self._pack()

    def adopt(self, other: "Column", cases: Counts) -> None:
        """Take the other's attempts, reruns aside. `cases` renumbers; −1 leaves a case out."""
        theirs = other.without_reruns(other.attempts)
        rows = np.empty(len(theirs), self._row)
        for field in self._row.names or ():
            absent = (
                theirs["mark"] if field == "plain" else Mark.NOT_RUN if field[0] == "?" else np.nan
            )
            rows[field] = theirs[field] if field in (theirs.dtype.names or ()) else absent
        rows["case"] = cases[rows["case"]]
        self._chunks.append(rows[rows["case"] >= 0])
        self.models |= other.models
        self.overhead.absorb(other.overhead)

    def remarked(self, remark: Callable[[Rows], None]) -> "Column":
        rows, twin = self.attempts.copy(), copy.copy(self)
        remark(rows)
        twin._chunks, twin._pending, twin._trials, twin._grid = [rows], [], None, None
        return twin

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
        judges: Iterable[str] = (),
    ) -> None:
        """Of the attempts' checks and scores, only the `named` ones and the `judges` are kept."""
        self.judges = tuple(judges)
        self._cases = {case: index for index, case in enumerate(cases)}
        self._has_reruns = has_reruns
        self._named = named
        self.variants = {name: self._column() for name in variants}

    def _column(self) -> Column:
        return Column(self._cases, self._has_reruns, self._named, self.judges)

    def remarked(self, remark: Callable[[Rows], None]) -> "Table":
        """A table of the attempts so far, with copies of the rows that `remark` has changed."""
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

    def add(self, attempt: Attempt) -> None:
        if attempt.variant not in self.variants:
            self.variants[attempt.variant] = self._column()
        self.variants[attempt.variant].add(attempt)

    def extend(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            self.add(attempt)
