"""A results file in any of its formats, as batches of named columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.documents import open_document
from shiphold.formats.json_text import JSON_LINES, read_json_lines
from shiphold.formats.table import TABLES, Table, column_name, open_table

_name_of = lru_cache(column_name)


class Batch(Struct, frozen=True):
    """Some rows, held by column, since whole columns convert many times faster than rows."""

    path: Path
    size: int
    names: Collection[str]
    columns: dict[str, Sequence[Any]]
    """Those of `names` that were asked for."""
    line_of: Callable[[int], int | None]
    table: Table | None = None
    """Set for CSV, whose cells are all text."""

    @property
    def delimiter(self) -> str | None:
        return self.table.delimiter if self.table else None

    def text(self, name: str) -> Sequence[str]:
        """The column's cells as text. A missing cell is empty."""
        cells = self.columns.get(name) or [""] * self.size
        if self.table or set(map(type, cells)) == {str}:
            return cells
        return ["" if cell is None else str(cell) for cell in cells]

    def refuse(self, message: str, row: int) -> InputError:
        return InputError(message, self.path, self.line_of(row))

    def refuse_columns(self, message: str) -> InputError:
        return self.table.refuse(message) if self.table else self.refuse(message, 0)

    def refuse_near_misses(self, important: Iterable[str]) -> None:
        """Refuse an ignored column that looks like an important one that is missing."""
        from difflib import get_close_matches

        unknown = [name for name in self.names if name not in self.columns]
        for name in important:
            close = get_close_matches(name, unknown, cutoff=0.8)
            if name not in self.columns:
                close += [other for other in unknown if other.startswith(name)]
            # A JSON row has its own keys, so it can misspell one that the other rows have.
            if close and None in self.columns.get(name, [None]):
                raise self.refuse_columns(
                    f"the column `{close[0]}` would be ignored. Did you mean `{name}`? If not, "
                    "give it a name that is less alike"
                )


def read_batches(path: Path, known: Collection[str]) -> Iterator[Batch]:
    suffix = path.suffix.lower()
    if suffix in TABLES:
        return _from_table(path, known)
    if suffix in JSON_LINES:
        return _from_json_lines(path, known)
    if suffix == ".json":
        return _from_json(path, known)
    endings = ", ".join((*TABLES, *JSON_LINES, ".json"))
    raise InputError(f"the name of a results file must end in one of {endings}", path)


def _from_table(path: Path, known: Collection[str]) -> Iterator[Batch]:
    table = open_table(path, known)
    for lines, cells in table.batches():
        named = zip(table.columns, cells, strict=True)
        columns: dict[str, Sequence[Any]] = {name: part for name, part in named if name in known}
        yield Batch(path, len(lines), table.columns, columns, lines.__getitem__, table)


def _from_json_lines(path: Path, known: Collection[str]) -> Iterator[Batch]:
    for lines, rows in read_json_lines(path):
        if rows:
            yield _from_objects(path, rows, known, lines.__getitem__)


def _from_json(path: Path, known: Collection[str]) -> Iterator[Batch]:
    document = open_document(path)
    if not isinstance(document.value, list):
        raise document.refuse("results in JSON must be a list, with an object for each row")
    if document.value:
        yield _from_objects(path, document.value, known, lambda row: document.line_of((row,)))


def _from_objects(
    path: Path, rows: list[Any], known: Collection[str], line_of: Callable[[int], int | None]
) -> Batch:
    if set(map(type, rows)) != {dict}:
        stray = next(index for index, row in enumerate(rows) if type(row) is not dict)
        message = 'a row must be an object such as {"case": "refund", "passed": true}'
        raise InputError(message, path, line_of(stray))
    names = {key: _name_of(key) for key in sorted(set().union(*rows))}
    batch = Batch(path, len(rows), tuple(names.values()), {}, line_of)
    for key, name in names.items():
        if name in batch.columns:
            raise batch.refuse_columns(f"`{name}` is spelt in two ways. Keep one")
        if name in known:
            batch.columns[name] = list(map(dict.get, rows, repeat(key)))
    return batch
