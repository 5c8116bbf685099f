"""CSV as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.text import MAX_BYTES, lines_in, open_text, read_batch, refuse_nul
from shiphold.wording import count

TABLES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"
_HEADER_LINES, _HEADER_CHARACTERS = 50, 2**16  # how far down the header is looked for
_BATCH_CHARACTERS = 2**15  # so that a batch's cells stay in the processor's cache

Columns = Sequence[Sequence[str]]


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
        for lines, columns in self.batches():
            yield from zip(lines, map(list, zip(*columns, strict=True)), strict=True)

    def batches(self) -> Iterator[tuple[Sequence[int], Columns]]:
        """The rows that are not empty, some at a time: their lines, and their cells by column."""
        line = self.header_line + 1
        with open_text(self.path) as stream:
            list(islice(stream, self.header_line))
            while text := read_batch(stream, self.path, _BATCH_CHARACTERS):
                if columns := self._split_plain(text):
                    first, line = line, line + len(columns[0])
                    yield range(first, line), columns
                else:
                    rows, line = self._parse(text, lines_in(stream, self.path), line)
                    if rows:
                        yield list(rows), list(zip(*rows.values(), strict=True))

    def _split_plain(self, text: str) -> Columns | None:
        """The columns in one step, where nothing is quoted and every line is a full row."""
        if '"' in text or self.padded:
            return None
        mark, step, size = self.delimiter, len(self.columns) + 1, text.count("\n")
        cells = text.replace("\n", f"{mark}\n{mark}").split(mark)
        if cells.pop() or len(cells) != size * step or cells[step - 1 :: step].count("\n") != size:
            return None
        columns = [cells[at::step] for at in range(step - 1)]
        return columns if all(map(str.strip, columns[0])) else None

    def _parse(
        self, text: str, rest: Iterator[str], first: int
    ) -> tuple[dict[int, list[str]], int]:
        """The rows by line, and the line after them. A quoted cell may go on into the `rest`."""
        lines, rows, line = io.StringIO(text).readlines(), {}, first
        reader = csv.reader(
            chain(lines, rest), delimiter=self.delimiter, skipinitialspace=self.padded, strict=True
        )
        try:
            while reader.line_num < len(lines):
                if (cells := next(reader)) and (cells[0].strip() or "".join(cells).strip()):
                    rows[line] = (
                        cells if len(cells) == len(self.columns) else self._trim(cells, line)
                    )
                line = first + reader.line_num
        except csv.Error:
            message = 'a quoted cell is not closed where it ends. Write a quote inside one as ""'
            raise InputError(message, self.path, line) from None
        return rows, line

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
        text = read_batch(stream, path, _HEADER_CHARACTERS)
    head = text.split("\n")[:_HEADER_LINES]
    refuse_nul("".join(head), path)
    if not (candidates := list(_candidates(head, path))):
        raise InputError("the file is empty", path, 1)
    table = max(candidates, key=lambda candidate: _count_known(candidate, known))
    if above := _row_above(table, head):
        upper = [c for c in candidates if (c.header_line, c.delimiter) == (above, table.delimiter)]
        # One known word, such as `Passed`, is as likely a cell under a header that has none.
        if not upper or _count_known(table, known) > 1:
            message = f"this looks like a row, but the header is on line {table.header_line}"
            raise InputError(f"{message}. Move the header above it, or remove it", path, above)
        table = upper[0]
    _refuse_repeated_columns(table)
    return table


def _candidates(head: list[str], path: Path) -> Iterator[Table]:
    stated = re.match(r'"?sep=([^"\n])', head[0], re.IGNORECASE)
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


def _row_above(table: Table, head: list[str]) -> int | None:
    """Sorting a sheet can move its header down, and the rows above must not pass for a title."""
    width = len(table.columns)
    for number, line in enumerate(head[: table.header_line - 1], 1):
        cells = _split(line, table.delimiter)
        if len(cells) >= width and sum(map(bool, cells)) >= min(width, 3):
            return number
    return None
