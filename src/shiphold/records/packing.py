"""Attempts made into rows of numbers."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiphold.exchange import UNFINISHED, Outcome
from shiphold.records.attempt import Attempt, CheckVerdict, Grade
from shiphold.records.marks import Mark
from shiphold.records.rows import ALWAYS, COUNTERS, OUTCOMES, Rows
from shiphold.stats.types import Counts

OUTCOME_CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}
PASSED = (True, False, None)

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


MARKS = np.array([[_mark(each, passed) for passed in PASSED] for each in OUTCOMES], np.int8)
"""By the positions of an outcome and of `passed`."""


def coded(attempts: Sequence[Attempt], field: str, codes: Mapping[Any, int]) -> Counts:
    cells = map(attrgetter(field), attempts)
    return np.fromiter(map(codes.__getitem__, cells), np.int32, len(attempts))


def pack(
    attempts: Sequence[Attempt], cases: Counts, named: Sequence[str], judges: Sequence[str]
) -> Rows:
    """A field at a time, since a whole column converts many times faster than rows do."""
    size, outcomes = len(attempts), coded(attempts, "outcome", OUTCOME_CODES).astype(np.int8)
    marks = MARKS[outcomes, coded(attempts, "passed", _PASSED_CODES)]
    failed = np.flatnonzero(marks == Mark.FAILED).tolist()
    marks[failed] = [mark_of(attempts[row]) for row in failed]
    fields: dict[str, NDArray[Any]] = {"case": cases, "outcome": outcomes, "mark": marks}
    for name in ("trial", "attempt", "stored"):
        fields[name] = np.fromiter(map(attrgetter(name), attempts), ALWAYS[name], size)
    for name in COUNTERS:
        cells = [*map(attrgetter(name), attempts)]
        if cells[0] is not None or cells.count(None) < size:
            fields[name] = np.fromiter(cells, float, size)
    for name in named:
        fields[f":{name}"] = np.array([_value_named(a, name) for a in attempts], float)
    if judges:
        kinds = {"plain": "i1"}
        for name in judges:
            kinds |= {f"?{name}": "i1", f"~{name}": "f8"}
        values = zip(*(_judged_values(a, judges) for a in attempts), strict=True)
        fields |= {name: np.array(x, kinds[name]) for name, x in zip(kinds, values, strict=True)}
    return Rows(fields)


def _value_named(attempt: Attempt, name: str) -> float | None:
    if verdict := (attempt.checks or {}).get(name):
        return _CHECK_VALUES[verdict]
    return (attempt.scores or {}).get(name)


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
