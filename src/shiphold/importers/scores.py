"""The further columns of a results file that a policy asks about."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec.structs import replace

from shiphold.formats.table import column_name
from shiphold.importers.batches import Batch
from shiphold.importers.cells import Cells

_PLACES = ("checks", "scores")
"""The mappings to look in. `checks` is first, since an agent may have written `scores` itself."""


class ScoreColumns:
    def __init__(self, names: Sequence[str]) -> None:
        self._column_of = cache(column_name)
        self._wanted = {name: column_name(name) for name in names}
        self.columns = frozenset((*self._wanted.values(), *_PLACES) if names else ())

    def by_name(self, batch: Batch, cells: Cells) -> dict[str, list[float | None]]:
        """The columns, under the names that were asked for."""
        batch = self._flattened(batch) if self._wanted and not batch.table else batch
        return {
            name: cells.scores(batch, column)
            for name, column in self._wanted.items()
            if column in batch.columns
        }

    def read(self, batch: Batch, cells: Cells) -> list[dict[str, float] | None]:
        """Each row's scores."""
        found = self.by_name(batch, cells)
        return [
            {name: x for name, scores in found.items() if (x := scores[row]) is not None} or None
            for row in range(batch.size)
        ]

    def _flattened(self, batch: Batch) -> Batch:
        """The wanted columns, filled in from the mappings where a row has no such key itself."""
        nests = [[*map(self._named, batch.columns[p])] for p in _PLACES if p in batch.columns]
        columns: dict[str, Sequence[Any]] = {}
        for name in self._wanted.values():
            cells = batch.columns.get(name) or [None] * batch.size
            for nest in nests:
                pairs = zip(cells, nest, strict=True)
                cells = [inner.get(name) if cell is None else cell for cell, inner in pairs]
            columns[name] = cells
        return replace(batch, columns=columns)

    def _named(self, nest: object) -> dict[str, Any]:
        items = nest.items() if isinstance(nest, dict) else ()
        return {self._column_of(key): value for key, value in items}
