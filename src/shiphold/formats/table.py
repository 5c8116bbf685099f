"""CSV as people and spreadsheets save it."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.text import MAX_BYTES, open_text, refuse_nul
from shiphold.wording import count

TABLES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50


class Table(Struct, frozen=True):
    path: Path
    header_line: int
    columns: tuple[str, ...]
    """A column with no name is "". Those at the right edge are left out."""
    delimiter: str
    padded: bool
    """Whether the header has spaces after its delimiters, so that they are not data below it."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row that is not empty, a cell for each column."""
        width, line = len(self.columns), self.header_line + 1
        with open_text(self.path) as stream:
            body = islice(stream, self.header_line, None)
            reader = csv.reader(
                body, delimiter=self.delimiter, skipinitialspace=self.padded, strict=True
            )
            try:
                for cells in reader:
                    if cells and (cells[0].strip() or "".join(cells).strip()):
                        yield line, cells if len(cells) == width else self._trim(cells, line)
                    line = self.header_line + reader.line_num + 1
            except csv.Error:
                raise InputError(
                    'a quoted cell is not closed where it ends. Write a quote inside one as ""',
                    self.path,
                    line,
                ) from None

    def refuse(self, message: str) -> InputError:
        return InputError(message, self.path, self.header_line)

    def _trim(self, cells: list[str], line: int) -> list[str]:
        width = len(self.columns)
        if len(cells) > width and not "".join(cells[width:]).strip():
            return cells[:width]
        fix = (
            f"Name every column, and put quotes around a cell that holds {self.delimiter!r}"
            if len(cells) > width
            else "Give every column a cell, even an empty one, or remove the row"
        )
        sizes = f"this row has {count(len(cells), 'cell')}, and the header has {width}"
        raise InputError(f"{sizes}. {fix}", self.path, line)


def column_name(cell: str) -> str:
    """`Cost (USD)` is `cost_usd`. A user's key, as in `input.orderId`, keeps its spelling."""
    name, dot, key = (cell.lower() if cell.isupper() or cell.istitle() else cell).partition(".")
    return "_".join(re.findall(r"[^\W_]+", name.lower())) + dot + key.strip()


def open_table(path: Path, known: Collection[str]) -> Table:
    """The table whose header is the early line that has the most `known` columns."""
    csv.field_size_limit(max(MAX_BYTES, csv.field_size_limit()))
    with open_text(path) as stream:
        head = list(islice(stream, _HEADER_WITHIN))
    refuse_nul("".join(head), path)
    if not (candidates := list(_candidates(head, path))):
        raise InputError("the file is empty", path, 1)
    table = max(candidates, key=lambda candidate: _count_known(candidate, known))
    _refuse_repeated_columns(table)
    _refuse_rows_above(table, head)
    return table


def _candidates(head: list[str], path: Path) -> Iterator[Table]:
    stated = re.match(r'"?sep=([^"\n])', head[0], re.IGNORECASE) if head else None
    for number, line in enumerate(head, 1):
        for delimiter in stated[1] if stated else _DELIMITERS:
            names = [column_name(cell) for cell in _split(line, delimiter)]
            while names and not names[-1]:
                names.pop()
            if names:
                yield Table(path, number, tuple(names), delimiter, delimiter + " " in line)


def _count_known(table: Table, known: Collection[str]) -> int:
    return sum(name.partition(".")[0] in known for name in set(table.columns))


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _refuse_repeated_columns(table: Table) -> None:
    seen = set()
    for name in filter(None, table.columns):
        if name in seen:
            raise table.refuse(f"there are two columns named `{name}`. Remove or rename one")
        seen.add(name)


def _refuse_rows_above(table: Table, head: list[str]) -> None:
    """Sorting a sheet can move its header down, and the rows above must not pass for a title."""
    width = len(table.columns)
    for number, line in enumerate(head[: table.header_line - 1], 1):
        cells = _split(line, table.delimiter)
        if len(cells) >= width and sum(map(bool, cells)) >= min(width, 3):
            raise InputError(
                f"this looks like a row, but the header is on line {table.header_line}. "
                "Move the header above it, or remove it",
                table.path,
                number,
            )
