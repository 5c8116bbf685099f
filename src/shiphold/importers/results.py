"""Results files: a row for each attempt, in CSV, JSON Lines or JSON."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiphold.errors import InputError
from shiphold.exchange import Outcome
from shiphold.formats.table import TABLES
from shiphold.importers.cells import AMOUNTS, COUNTS, Cells
from shiphold.importers.columns import Batch, read_batches
from shiphold.importers.imported import Imported
from shiphold.importers.scores import ScoreColumns
from shiphold.records.block import Block
from shiphold.records.results import CaseInfo
from shiphold.wording import some

_KEY = ("variant", "case", "trial", "attempt")
_COLUMNS = frozenset((*_KEY, "outcome", "passed", "category", *AMOUNTS, *COUNTS))

_Keys = tuple[list[str], list[str], list[int], list[int]]
"""The columns of `_KEY`."""


def read_results(path: Path, scores: Sequence[str] = (), passing: Sequence[str] = ()) -> Imported:
    """A results file, another tool's log, or a folder of logs.

    Rows are read as they are asked for, and a bad one raises when it is reached. `scores` names
    further columns to read into each attempt's scores. `passing` holds the rules of `--score`.
    """
    if passing or path.suffix.lower() not in TABLES:
        from shiphold.importers.logs import read_logs

        if results := read_logs(path, scores, passing):
            return results
    cases: dict[str, CaseInfo] = {}
    return Imported(_unless_traces(path, _blocks(path, cases, ScoreColumns(scores))), cases)


def _unless_traces(path: Path, blocks: Iterator[Block]) -> Iterator[Block]:
    try:
        yield from blocks
    except InputError:
        from shiphold.importers.traces import refuse_export

        refuse_export(path)
        raise


def _blocks(path: Path, cases: dict[str, CaseInfo], scores: ScoreColumns) -> Iterator[Block]:
    cells, known = Cells(), _COLUMNS | scores.columns
    hashes = []  # 8 bytes a row, where the keys themselves would take 150.
    for batch, keys in _keyed_batches(path, cells, known):
        hashes.append(np.fromiter(map(hash, zip(*keys, strict=True)), np.int64, batch.size))
        if "category" in batch.columns:
            _note_categories(batch, keys[1], cells.labels(batch, "category"), cases)
        yield _build(batch, keys, cells, scores)
    if not hashes:
        raise InputError("the file has no results", path, 1)
    cases |= {case: CaseInfo() for case in cells.seen("case") if case not in cases}
    _refuse_repeats(path, known, np.concatenate(hashes))


def _keyed_batches(
    path: Path, cells: Cells, known: Collection[str]
) -> Iterator[tuple[Batch, _Keys]]:
    first, stem = None, path.stem
    numbered: dict[tuple[str, str], int] = {}
    for batch in read_batches(path, known):
        first = first or batch
        _vet_columns(batch, first)
        named = "variant" in first.columns
        variants = cells.labels(batch, "variant") if named else [stem] * batch.size
        ids, attempts = cells.labels(batch, "case"), cells.labels(batch, "attempt")
        if "trial" in first.columns:
            trials = cells.labels(batch, "trial")
        else:
            trials = list(_number_trials(variants, ids, attempts, numbered))
        yield batch, (variants, ids, trials, attempts)


def _number_trials(
    variants: list[str], ids: list[str], attempts: list[int], latest: dict[tuple[str, str], int]
) -> Iterator[int]:
    """A first attempt starts the case's next trial, and a later one continues it."""
    for pair, attempt in zip(zip(variants, ids, strict=True), attempts, strict=True):
        latest[pair] = latest[pair] + (attempt == 1) if pair in latest else 0
        yield latest[pair]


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
    if batch is first or batch.names != first.names:
        # Ignoring one of these would merge variants or count failed calls as answers.
        batch.refuse_near_misses(("outcome", "variant", "trial"))


def _note_categories(
    batch: Batch, ids: list[str], categories: list[str | None], cases: dict[str, CaseInfo]
) -> None:
    for row, (case, category) in enumerate(zip(ids, categories, strict=True)):
        if category and case not in cases:
            cases[case] = CaseInfo(category)
        elif category and category != (above := cases[case].category):
            raise batch.refuse(
                f"the case `{case}` is in the category `{category}` here, and in `{above}` above. "
                "Give it one category",
                row,
            )


def _build(batch: Batch, keys: _Keys, cells: Cells, scores: ScoreColumns) -> Block:
    ok, outcomes, passed = Outcome.OK, cells.labels(batch, "outcome"), cells.labels(batch, "passed")
    if outcomes.count(ok) < batch.size:
        passed = [p if outcome is ok else None for outcome, p in zip(outcomes, passed, strict=True)]
    columns: dict[str, Sequence[Any]] = dict(zip(_KEY, keys, strict=True))
    columns |= {"outcome": outcomes, "passed": passed, **cells.numbers(batch)}
    return Block(columns | {"scores": scores.read(batch, cells)})


def _refuse_repeats(path: Path, known: Collection[str], hashes: NDArray[np.int64]) -> None:
    """Equal hashes only raise the suspicion. A second reading confirms it and finds the lines."""
    ordered = np.sort(hashes)
    suspects = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())
    seen: set[tuple[str, str, int, int]] = set()
    for batch, keys in _keyed_batches(path, Cells(), known) if suspects else ():
        for row, key in enumerate(zip(*keys, strict=True)):
            if key in seen:
                raise batch.refuse(_repeated(*key), row)
            if hash(key) in suspects:
                seen.add(key)


def _repeated(variant: str, case: str, trial: int, attempt: int) -> str:
    return (
        f"an earlier row is also variant `{variant}`, case `{case}`, trial {trial}, attempt "
        f"{attempt}. Remove one, or number them apart"
    )
