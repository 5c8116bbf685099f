"""Attempts held as arrays, for a results file that is too large to make an object of each row."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shiphold.exchange import Outcome
from shiphold.records.attempt import Attempt
from shiphold.stats.types import Counts, Floats

OUTCOMES = tuple(Outcome)
PASSED = (True, False, None)
AMOUNTS = ("cost_usd", "latency_ms")
COUNTS = ("tokens_input", "tokens_cached", "tokens_output", "tool_calls")


@dataclass(frozen=True, kw_only=True)
class Columns:
    variants: Sequence[str]
    cases: Sequence[str]
    variant: Counts
    case: Counts
    outcome: Counts
    passed: Counts
    """These four are positions in `variants`, `cases`, `OUTCOMES` and `PASSED`."""
    trial: Counts
    attempt: Counts
    counters: Mapping[str, Floats]
    scores: Mapping[str, Floats]
    """In both, NaN is unknown."""

    def __iter__(self) -> Iterator[Attempt]:
        fields = {
            "variant": _at(self.variants, self.variant),
            "case": _at(self.cases, self.case),
            "outcome": _at(OUTCOMES, self.outcome),
            "passed": _at(PASSED, self.passed),
            "trial": self.trial.tolist(),
            "attempt": self.attempt.tolist(),
            **{
                name: _known(x, int if name in COUNTS else float)
                for name, x in self.counters.items()
            },
        }
        scores = {name: _known(values, float) for name, values in self.scores.items()}
        for row, cells in enumerate(zip(*fields.values(), strict=True)):
            own = {name: values[row] for name, values in scores.items() if values[row] is not None}
            yield Attempt(**dict(zip(fields, cells, strict=True)), scores=own or None)


def _at(values: Sequence[object], positions: Counts) -> list[Any]:
    return [values[position] for position in positions.tolist()]


def _known(values: Floats, kind: type) -> list[Any]:
    return [None if math.isnan(value) else kind(value) for value in values.tolist()]
