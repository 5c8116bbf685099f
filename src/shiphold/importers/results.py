"""Results files: a row for each attempt, in CSV, JSON Lines or JSON."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shiphold.errors import InputError
from shiphold.formats.table import TABLES
from shiphold.importers.batches import Batch, read_batches
from shiphold.importers.cells import OUTCOME_LIKE, Cells, refuse_stray_outcomes
from shiphold.importers.imported import Imported
from shiphold.importers.scores import ScoreColumns
from shiphold.records.columns import Columns
from shiphold.records.packing import MARKS, PASSED
from shiphold.records.results import CaseInfo
from shiphold.records.rows import COUNTERS, OUTCOMES, Rows
from shiphold.stats.types import Counts, Floats
from shiphold.wording import some

_LABELS = ("variant", "case", "trial", "attempt", "category", "outcome", "passed")
_VARIANT_LIKE = ("version", "model", "agent", "arm", "experiment")
_MIXER = 0x1E3779B97F4A7C15


def read_results(path: Path, scores: Sequence[str] = (), passing: Sequence[str] = ()) -> Imported:
    """A results file, another tool's log, or a folder of logs.

    `scores` names further columns to read into each attempt's scores. `passing` holds the rules of
    `--score`.
    """
    if passing or path.suffix.lower() not in TABLES:
        from shiphold.importers.logs import read_logs

        if results := read_logs(path, scores, passing):
            return results
    try:
        return _File(path, ScoreColumns(scores)).read()
    except InputError:
        from shiphold.importers.traces import refuse_export

        refuse_export(path)
        raise


class _File:
    """Each batch becomes arrays, and what spans rows is checked on the whole of them."""

    def __init__(self, path: Path, scores: ScoreColumns) -> None:
        self._path, self._scores, self._cells = path, scores, Cells()
        self._labels = defaultdict[str, list[Counts]](list)
        self._numbers = defaultdict[str, dict[int, Floats]](dict)
        """The parts of each column by their first row. A JSON batch may lack one."""
        self._lines: dict[int, Callable[[int], int | None]] = {}
        self._size = 0
        self._versions = defaultdict[str, set[str]](set)

    def read(self) -> Imported:
        first = None
        known = {*_LABELS, *_VARIANT_LIKE, *OUTCOME_LIKE, *COUNTERS, *self._scores.columns}
        for batch in read_batches(self._path, known):
            _vet_columns(batch, first := first or batch)
            if "variant" not in first.columns:
                self._refuse_pooling(batch)
            self._take(batch, first)
        if not self._size:
            raise InputError("the file has no results", self._path, 1)
        columns = self._columns()
        self._refuse_repeats(columns)
        return Imported(columns, self._cases(columns))

    def _refuse_pooling(self, batch: Batch) -> None:
        for name in filter(batch.columns.__contains__, _VARIANT_LIKE):
            self._versions[name].update(filter(None, batch.text(name)))
            if len(found := self._versions[name]) > 1:
                raise batch.refuse_columns(
                    f"the column `{name}` holds {some(sorted(found))}. Name it `variant` to tell "
                    "them apart, or give it another name to pool them"
                )

    def _take(self, batch: Batch, first: Batch) -> None:
        for name in _LABELS:
            if name in first.columns or name not in ("variant", "trial"):
                self._labels[name].append(self._cells.codes(batch, name))
        scores = {f":{name}": x for name, x in self._scores.by_name(batch, self._cells).items()}
        for field, numbers in (self._cells.numbers(batch) | scores).items():
            self._numbers[field][self._size] = np.fromiter(numbers, float, batch.size)
        self._lines[self._size] = batch.line_of
        self._size += batch.size

    def _columns(self) -> Columns:
        has_variants = "variant" in self._labels
        variant = self._codes("variant") if has_variants else np.zeros(self._size, np.int32)
        case, attempt = self._codes("case"), self._meant("attempt", int)
        outcome = self._meant("outcome", OUTCOMES.index)
        if "trial" in self._labels:
            trial: Counts = self._meant("trial", int).astype(np.int64)
        else:
            trial = _numbered(variant.astype(np.int64) << 32 | case, attempt)
        fields = {
            "case": case,
            "trial": trial,
            "attempt": attempt,
            "outcome": outcome.astype(np.int8),
            "mark": MARKS[outcome, self._meant("passed", PASSED.index)],
            "stored": np.zeros(self._size, bool),
            **{field: self._whole(field) for field in list(self._numbers)},
        }
        variants = self._cells.meanings("variant") if has_variants else [self._path.stem]
        return Columns(variants, self._cells.meanings("case"), variant, Rows(fields))

    def _codes(self, name: str) -> Counts:
        return np.concatenate(self._labels.pop(name))

    def _meant(self, name: str, number: Callable[[Any], int]) -> Counts:
        return np.array([*map(number, self._cells.meanings(name))], np.int32)[self._codes(name)]

    def _whole(self, field: str) -> Floats:
        whole = np.full(self._size, np.nan)
        for start, part in self._numbers.pop(field).items():
            whole[start : start + len(part)] = part
        return whole

    def _cases(self, columns: Columns) -> dict[str, CaseInfo]:
        """A case's category may be left empty on any of its rows."""
        names, codes = self._cells.meanings("category"), self._codes("category")
        rows = np.flatnonzero(np.array([*map(bool, names)])[codes])
        cases, first = columns.rows["case"], np.full(len(columns.cases), -1)
        first[cases[rows[::-1]]] = codes[rows[::-1]]
        for row in rows[first[cases[rows]] != codes[rows]][:1].tolist():
            case = cases[row]
            raise self._refuse(
                f"the case `{columns.cases[case]}` is in the category `{names[codes[row]]}` here, "
                f"and in `{names[first[case]]}` above. Give it one category",
                row,
            )
        infos = [*map(CaseInfo, names), CaseInfo()]
        return dict(zip(columns.cases, map(infos.__getitem__, first.tolist()), strict=True))

    def _refuse_repeats(self, columns: Columns) -> None:
        """Equal hashes only raise the suspicion."""
        keys = columns.variant, *(columns.rows[name] for name in ("case", "trial", "attempt"))
        hashes = np.zeros(self._size, np.int64)
        for key in keys:
            hashes = (hashes + key) * _MIXER
        ordered, seen = np.sort(hashes), set()
        for row in np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])):
            variant, case, trial, attempt = found = tuple(int(key[row]) for key in keys)
            if found in seen:
                raise self._refuse(
                    f"an earlier row is also variant `{columns.variants[variant]}`, case "
                    f"`{columns.cases[case]}`, trial {trial}, attempt {attempt}. Remove one, or "
                    "number them apart",
                    int(row),
                )
            seen.add(found)

    def _refuse(self, message: str, row: int) -> InputError:
        start = max(start for start in self._lines if start <= row)
        return InputError(message, self._path, self._lines[start](row - start))


def _numbered(series: Counts, attempts: Counts) -> Counts:
    """A first attempt starts its series' next trial, and a later one continues it."""
    order = np.argsort(series, kind="stable")
    started, trials = np.cumsum(attempts[order] == 1), np.empty(len(order), np.int64)
    trials[order] = started - started[np.searchsorted(series[order], series[order])]
    return trials


def _vet_columns(batch: Batch, first: Batch) -> None:
    for name in ("case", "passed"):
        if name not in first.columns:
            found = some([*filter(None, batch.names)], 12) or "none"
            raise batch.refuse_columns(
                f"there is no `{name}` column. Results need `case` and `passed`, and the columns "
                f"here are: {found}"
            )
    for name in ("variant", "trial"):
        if name in batch.columns and name not in first.columns:
            raise first.refuse(f"`{name}` is missing here, though later rows have it", 0)
    refuse_stray_outcomes(batch)
    if batch is first or batch.names != first.names:
        # Ignoring one of these would merge variants or count failed calls as answers.
        batch.refuse_near_misses(("outcome", "variant", "trial"))
