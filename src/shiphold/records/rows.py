"""Attempts as numbers, with an array for each field."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shiphold.exchange import Outcome
from shiphold.records.marks import Mark, Marks
from shiphold.stats.types import Counts, Flags, Floats

OUTCOMES = tuple(Outcome)
AMOUNTS = ("cost_usd", "latency_ms")
COUNTS = ("tokens_input", "tokens_cached", "tokens_output", "tool_calls")
COUNTERS = (*AMOUNTS, *COUNTS)
ALWAYS = {
    "case": "i4",
    "trial": "i8",
    "attempt": "i4",
    "outcome": "i1",
    "mark": "i1",
    "stored": "?",
}
"""The fields that all rows have. `case` and `outcome` are positions in their lists."""


class Rows:
    """Beside `ALWAYS` and `COUNTERS`, `:name` is a named value, `?name` a judge's mark, `~name` its
    score, and `plain` the mark of the other checks. What is unknown throughout is not held.
    """

    def __init__(self, fields: Mapping[str, NDArray[Any]]) -> None:
        self.fields = dict(fields)

    @classmethod
    def none(cls) -> Self:
        return cls({name: np.empty(0, kind) for name, kind in ALWAYS.items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(filled := [part for part in parts if len(part)] or parts[:1]) == 1:
            return filled[0]
        names = {name for part in filled for name in part.fields}
        return cls({name: np.concatenate([part[name] for part in filled]) for name in names})

    def __len__(self) -> int:
        return len(self.fields["case"])

    def __getitem__(self, field: str) -> NDArray[Any]:
        """An unknown number is NaN, and the mark of a judge that a case lacks is `NOT_RUN`."""
        if field in self.fields or field == "plain":
            return self.fields.get(field, self.fields["mark"])
        return np.full(len(self), np.int8(Mark.NOT_RUN) if field[0] == "?" else np.nan)

    def at(self, rows: Flags | Counts) -> "Rows":
        """Those that are flagged, or at these positions."""
        if rows.dtype == bool:
            return self if rows.all() else self.at(np.flatnonzero(rows))
        return Rows({name: values.take(rows) for name, values in self.fields.items()})

    def but(self, changed: Mapping[str, NDArray[Any]]) -> "Rows":
        return Rows(self.fields | dict(changed))


def named_values(rows: Rows, name: str) -> Floats:
    """Each row's score of this name, or its check's verdict as 1 or 0."""
    return rows[f":{name}"]


def judge_marks(rows: Rows, name: str) -> Marks:
    return rows[f"?{name}"]


def answered(rows: Rows) -> Flags:
    return np.asarray(rows["outcome"] == OUTCOMES.index(Outcome.OK))


def rank_in_case(cases: Counts) -> Counts:
    """For rows that are sorted by case: 0 for the first of each case, 1 for its next, and so on."""
    return np.arange(len(cases)) - np.searchsorted(cases, cases)


def count_outcomes(rows: Rows) -> dict[str, int]:
    counts = np.bincount(rows["outcome"]).tolist()
    return {OUTCOMES[code].value: n for code, n in enumerate(counts) if n}


def total_cost(attempts: Rows) -> float | None:
    """Unknown unless every attempt that got an answer reported its cost."""
    reported = ~np.isnan(attempts["cost_usd"])
    if not reported.any() or not reported[answered(attempts)].all():
        return None
    return float(attempts["cost_usd"][reported].sum())
