"""Results files: a row for each attempt, in CSV, JSON Lines or JSON."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

from shiphold.errors import InputError
from shiphold.exchange import Outcome
from shiphold.importers.cells import AMOUNTS, COUNTS, Cells
from shiphold.importers.columns import Batch, read_batches
from shiphold.importers.scores import ScoreColumns
from shiphold.records.attempt import Attempt
from shiphold.records.results import CaseInfo, Imported
from shiphold.wording import some

_LABELS = ("variant", "case", "trial", "attempt", "outcome", "passed", "category")
_COLUMNS = frozenset((*_LABELS, *AMOUNTS, *COUNTS))
_NO_INFO = CaseInfo()

_Key = tuple[str, str, int, int]
"""Variant, case, trial and attempt."""


def read_results(path: Path, scores: Sequence[str] = ()) -> Imported:
    """The file's attempts, read as they are asked for. A bad row raises when it is reached.

    `scores` names further columns to read into each attempt's scores.
    """
    cases: dict[str, CaseInfo] = {}
    return Imported(chain.from_iterable(_attempts(path, cases, ScoreColumns(scores))), cases)


def _attempts(
    path: Path, cases: dict[str, CaseInfo], scores: ScoreColumns
) -> Iterator[list[Attempt]]:
    cells, known = Cells(), _COLUMNS | scores.columns
    hashes = array("q")  # 8 bytes a row, where the keys themselves would take 150.
    for batch, keys in _keyed_batches(path, cells, known):
        hashes.extend(map(hash, keys))
        _note_cases(batch, cells, cases)
        yield _build(batch, keys, cells, scores)
    if not hashes:
        raise InputError("the file has no results", path, 1)
    _refuse_repeats(path, known, hashes)


def _keyed_batches(
    path: Path, cells: Cells, known: Collection[str]
) -> Iterator[tuple[Batch, list[_Key]]]:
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
        yield batch, list(zip(variants, ids, trials, attempts, strict=True))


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


def _note_cases(batch: Batch, cells: Cells, cases: dict[str, CaseInfo]) -> None:
    pairs = list(zip(cells.labels(batch, "case"), cells.labels(batch, "category"), strict=True))
    for case, category in dict.fromkeys(pairs):
        known = cases.setdefault(case, _NO_INFO).category
        if category is None or category == known:
            continue
        if known is not None:
            raise batch.refuse(
                f"the case `{case}` is in the category `{category}` here, and in `{known}` above. "
                "Give it one category",
                pairs.index((case, category)),
            )
        cases[case] = CaseInfo(category)


def _build(batch: Batch, keys: list[_Key], cells: Cells, scores: ScoreColumns) -> list[Attempt]:
    ok = Outcome.OK
    labels = cells.labels(batch, "outcome"), cells.labels(batch, "passed")
    rows = zip(keys, *labels, *cells.numbers(batch), scores.read(batch, cells), strict=True)
    return [
        Attempt(
            variant=key[0],
            case=key[1],
            trial=key[2],
            attempt=key[3],
            outcome=outcome,
            passed=passed if outcome is ok else None,
            latency_ms=latency,
            cost_usd=cost,
            tokens_input=fresh,
            tokens_cached=cached,
            tokens_output=output,
            tool_calls=calls,
            scores=scored,
        )
        for key, outcome, passed, latency, cost, fresh, cached, output, calls, scored in rows
    ]


def _refuse_repeats(path: Path, known: Collection[str], hashes: "array[int]") -> None:
    """Equal hashes only raise the suspicion. A second reading confirms it and finds the lines."""
    import numpy as np

    ordered = np.sort(hashes)
    suspects = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())
    seen: set[_Key] = set()
    for batch, keys in _keyed_batches(path, Cells(), known) if suspects else ():
        for row, key in enumerate(keys):
            if key in seen:
                raise batch.refuse(_repeated(*key), row)
            if hash(key) in suspects:
                seen.add(key)


def _repeated(variant: str, case: str, trial: int, attempt: int) -> str:
    return (
        f"an earlier row is also variant `{variant}`, case `{case}`, trial {trial}, attempt "
        f"{attempt}. Remove one, or number them apart"
    )
