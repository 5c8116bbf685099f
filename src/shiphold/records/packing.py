"""Attempts made into rows of numbers."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiphold.exchange import UNFINISHED, Outcome
from shiphold.records.attempt import Attempt, CheckVerdict, Grade
from shiphold.records.columns import AMOUNTS, COUNTS, OUTCOMES, PASSED, Columns
from shiphold.records.marks import Mark
from shiphold.stats.types import Counts

COUNTERS = (*AMOUNTS, *COUNTS)
OUTCOME_CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}

_FIELDS = [
    *[("case", "i4"), ("trial", "i8"), ("attempt", "i4")],
    *[("outcome", "i1"), ("mark", "i1"), ("stored", "?")],
    *[(name, "f8") for name in COUNTERS],
]
_CHECK_VALUES = {"pass": 1.0, "fail": 0.0, "error": None}
_CHECK_MARKS = {"pass": Mark.PASSED, "fail": Mark.FAILED, "error": Mark.ERRED, None: Mark.NOT_RUN}
_PASSED_CODES = {passed: code for code, passed in enumerate(PASSED)}


def mark_of(graded: Attempt | Grade, outcome: Outcome = Outcome.OK) -> Mark:
    return _mark(outcome, graded.passed, graded.checks)


def _mark(outcome: Outcome, passed: bool | None, checks: Mapping[str, str] | None = None) -> Mark:
    if outcome is not Outcome.OK:
        return Mark.UNFINISHED if outcome in UNFINISHED else Mark.UNMEASURED
    if passed is None:
        return Mark.ERRED
    if passed:
        return Mark.PASSED
    return Mark.FAILED_AND_ERRED if checks and "error" in checks.values() else Mark.FAILED


_MARKS = np.array([[_mark(each, passed) for passed in PASSED] for each in OUTCOMES], np.int8)


def coded(attempts: Sequence[Attempt], field: str, codes: Mapping[Any, int]) -> Counts:
    cells = map(attrgetter(field), attempts)
    return np.fromiter(map(codes.__getitem__, cells), np.int32, len(attempts))


class Packing:
    """The fields of a row. `:name` is a named value, `?name` a judge's mark, `~name` its score."""

    def __init__(self, named: Sequence[str], judges: Sequence[str]) -> None:
        self._named = named
        self._judges = judges
        self.row = np.dtype(
            [*_FIELDS, *((f":{name}", "f8") for name in named), *_judged_fields(judges)]
        )

    def pack(self, attempts: Sequence[Attempt], cases: Counts) -> NDArray[Any]:
        """A field at a time, since a whole column converts many times faster than rows do."""
        rows = np.empty(len(cases), self.row)
        rows["case"], rows["outcome"] = cases, coded(attempts, "outcome", OUTCOME_CODES)
        rows["mark"] = marks = _MARKS[rows["outcome"], coded(attempts, "passed", _PASSED_CODES)]
        failed = np.flatnonzero(marks == Mark.FAILED).tolist()
        rows["mark"][failed] = [mark_of(attempts[row]) for row in failed]
        for name in ("trial", "attempt", "stored", *COUNTERS):
            rows[name] = _numbers([*map(attrgetter(name), attempts)], self.row[name])
        for name in self._named:
            rows[f":{name}"] = [_value_named(a, name) for a in attempts]
        if self._judges:
            fields = [name for name, _ in _judged_fields(self._judges)]
            rows[fields] = [_judged_values(a, self._judges) for a in attempts]
        return rows

    def pack_columns(self, columns: Columns, at: Counts, cases: Counts) -> NDArray[Any]:
        """The rows `at` these positions. `cases` renumbers theirs."""
        rows, outcomes = np.empty(len(at), self.row), columns.outcome[at]
        rows["case"], rows["outcome"] = cases[columns.case[at]], outcomes
        rows["trial"], rows["attempt"] = columns.trial[at], columns.attempt[at]
        rows["mark"], rows["stored"] = _MARKS[outcomes, columns.passed[at]], False
        numbers = {name: columns.counters.get(name) for name in COUNTERS}
        numbers |= {f":{name}": columns.scores.get(name) for name in self._named}
        for field, values in numbers.items():
            rows[field] = np.nan if values is None else values[at]
        return rows


def _numbers(cells: Sequence[Any], kind: np.dtype[Any]) -> NDArray[Any]:
    """Many columns are unknown throughout, and None is slow to convert."""
    if cells[0] is None and cells.count(None) == len(cells):
        return np.array(None, kind)
    return np.fromiter(cells, kind, len(cells))


def _value_named(attempt: Attempt, name: str) -> float | None:
    if verdict := (attempt.checks or {}).get(name):
        return _CHECK_VALUES[verdict]
    return (attempt.scores or {}).get(name)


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
