"""The records of an export, one at a time, whether it is JSON Lines, JSON or CSV."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.json_stream import is_crowded, read_parts
from shiphold.formats.json_text import JSON_LINES, parse_json
from shiphold.formats.table import open_table
from shiphold.formats.text import open_text
from shiphold.formats.tree import TOO_DEEP
from shiphold.importers.traces.scalars import Json

MAX_RECORD = 32 * 2**20
_PAGES = ("data", "runs", "post", "patch", "traces", "conversations")
_TOO_LARGE = (
    f"one record is over {MAX_RECORD >> 20} MiB, or holds too many values. "
    "Export JSON Lines, with a span or a conversation on each line"
)
_HALF_A_PAIR = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}")
_BARE_NAN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN')


class Row(Struct, frozen=True):
    value: Json
    path: Path
    line: int | None
    delimiter: str | None = None
    """Set for CSV, whose cells are all text."""

    def refuse(self, message: str) -> InputError:
        return InputError(message, self.path, self.line)


@contextmanager
def blaming(path: Path, line: int | None, format: str) -> Iterator[None]:
    """Turn a record that has the wrong shape into an error that says where it is."""
    try:
        yield
    except RecursionError:
        raise InputError(TOO_DEEP, path, line) from None
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = cause if isinstance(error, KeyError | ValueError) else "a part has the wrong type"
        raise InputError(f"this cannot be read as {format}: {cause}", path, line) from None


def read_rows(path: Path, columns: Collection[str]) -> Iterator[Row]:
    """`columns` are the names that mark the header of a table."""
    with open_text(path) as stream:
        is_json = re.match(r'\s*(\{\s*["}]|\[\s*[\[\]{])', stream.read(4096))
    if not is_json and path.suffix.lower() not in (".json", *JSON_LINES):
        yield from _table_rows(path, columns)
        return
    for line, value in _json_values(path):
        items = value if type(value) is list and not _is_chat(value) else [value]
        for record in (record for item in items for record in _records(item)):
            if type(record) is not dict:
                raise InputError('a record must be an object such as {"input": ...}', path, line)
            yield Row(record, path, line)


def _table_rows(path: Path, columns: Collection[str]) -> Iterator[Row]:
    table = open_table(path, columns)
    for line, cells in table.rows():
        yield Row(dict(zip(table.columns, cells, strict=True)), path, line, table.delimiter)


def _is_chat(value: Any) -> bool:
    return type(value) is list and any(
        type(first) is dict and "role" in first for first in value[:1]
    )


def _records(value: Any) -> list[Any]:
    """A list, or a page of an API's answer, holds many records. A list of messages is one."""
    if type(value) is list and value:
        return [{"messages": value}] if _is_chat(value) else value
    if type(value) is dict and len(value) <= 4 and not value.keys() & {"id", "input", "messages"}:
        pages = [value[key] for key in _PAGES if type(value.get(key)) is list]
        return [record for page in pages for record in page] if pages else [value]
    return [value]


def _json_values(path: Path) -> Iterator[tuple[int | None, Any]]:
    with open_text(path) as stream:
        is_lines = _holds_lines(stream, path)
        stream.seek(0)
        if is_lines:
            yield from _lines(stream, path)
        elif len(whole := stream.read(MAX_RECORD + 1)) <= MAX_RECORD:
            yield None, _parse(whole, path, 1)
        elif whole.lstrip().startswith("["):
            del whole
            yield from _items(path)
        else:
            raise InputError(_TOO_LARGE, path)


def _holds_lines(stream: TextIO, path: Path) -> bool:
    """Whether a second value starts on the second line. One value may be laid out in any way."""
    lines = filter(str.strip, iter(partial(stream.readline, MAX_RECORD), ""))
    head = next(lines, "").strip()
    if head.endswith(("{", "[", ",")):
        return False
    return path.suffix.lower() in JSON_LINES or next(lines, "").lstrip().startswith(("{", "["))


def _lines(stream: TextIO, path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD + 1), ""), 1):
        if len(line) > MAX_RECORD:
            raise InputError(_TOO_LARGE, path, number)
        if not line.isspace():
            yield number, _parse(line, path, number)


def _items(path: Path) -> Iterator[tuple[int | None, Any]]:
    for _, item in read_parts(path, {"$"}):
        line = item.line_of(())
        try:
            yield line, values.copy(item.value)
        except values.NOT_JSON:
            yield line, _parse(json.dumps(item.value), path, line or 1)


def _parse(text: str, path: Path, line: int) -> Any:
    """pandas writes NaN for an empty cell, and a tracer that cuts a text may halve an emoji."""
    if is_crowded(text, MAX_RECORD):
        raise InputError(_TOO_LARGE, path, line)
    try:
        return parse_json(text, path, line)
    except InputError:
        text = _BARE_NAN.sub(lambda found: found[1] or "null", text)
        return parse_json(_HALF_A_PAIR.sub(lambda found: found[1] or "\ufffd", text), path, line)
