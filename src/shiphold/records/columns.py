"""The attempts of a results file, which may be too many to make an object of each."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from shiphold.records.attempt import Attempt
from shiphold.records.marks import Mark
from shiphold.records.rows import COUNTERS, COUNTS, OUTCOMES, Rows
from shiphold.stats.types import Counts, Floats

_PASSED = {Mark.PASSED: True, Mark.FAILED: False}


class Columns(Struct, frozen=True):
    variants: Sequence[str]
    cases: Sequence[str]
    variant: Counts
    """Each row's, as a position in `variants`."""
    rows: Rows

    def __iter__(self) -> Iterator[Attempt]:
        rows = self.rows
        fields: dict[str, list[Any]] = {
            "variant": [*map(self.variants.__getitem__, self.variant.tolist())],
            "case": [*map(self.cases.__getitem__, rows["case"].tolist())],
            "outcome": [*map(OUTCOMES.__getitem__, rows["outcome"].tolist())],
            "passed": [*map(_PASSED.get, rows["mark"].tolist())],
            **{name: rows[name].tolist() for name in ("trial", "attempt")},
            **{name: _known(rows[name], int if name in COUNTS else float) for name in COUNTERS},
        }
        scores = {name[1:]: _known(rows[name], float) for name in rows.fields if name[0] == ":"}
        for row, cells in enumerate(zip(*fields.values(), strict=True)):
            own = {name: values[row] for name, values in scores.items() if values[row] is not None}
            yield Attempt(**dict(zip(fields, cells, strict=True)), scores=own or None)


def _known(values: Floats, kind: type) -> list[Any]:
    return [None if math.isnan(value) else kind(value) for value in values.tolist()]
