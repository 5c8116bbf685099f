"""Cases written as the rows of a CSV file."""

import re
from pathlib import Path
from typing import Any

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.documents import Document, list_document
from shiphold.formats.json_text import parse_json
from shiphold.formats.table import Table, open_table
from shiphold.suite.schema.suite_file import Case
from shiphold.wording import nearest

_COLUMNS = Case.__struct_fields__
_DOTTED = ("input", "expect", "state", "reference", "provenance", "rules_not_applicable", "user")
_NAMES = ("id", "category", "description", "set")
_NAME_LISTS = ("tags", "failure_modes", "covers", "situations")
_LISTS = ("checks", "followups", "requirements", "wordings", "fakes")
_ALWAYS_JSON = ("checks", "user.max_turns")
_MAPPING = re.compile(r"""\s*\{\s*["'\u2018\u201c].*\}\s*""", re.DOTALL)
_SCALAR = re.compile(
    r" *(true|false|null|-?(0|[1-9]\d{0,99})(\.\d+)?(e[+-]?\d\d?)?) *", re.ASCII | re.IGNORECASE
)
_FLAGS = (
    *("do_nothing_is_right", "holdout"),
    *("provenance.public", "provenance.synthetic", "provenance.draft"),
)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def open_case_table(path: Path) -> Document:
    table = open_table(path, _COLUMNS)
    _vet_columns(table)
    rows = dict(table.rows())
    cases = [_case(table, line, cells) for line, cells in rows.items()]
    return list_document(path, cases, list(rows))


def _vet_columns(table: Table) -> None:
    for column in filter(None, table.columns):
        name, *keys = column.split(".")
        if name not in _COLUMNS:
            advice = "Name it `input.NAME` or `expect.NAME`, or `description` if it holds notes"
            if near := nearest(name, _COLUMNS):
                advice = f"Did you mean `{near}`?"
            raise table.refuse(f"unknown column `{column}`. {advice}")
        if keys and (name not in _DOTTED or not all(keys)):
            raise table.refuse(
                f"`{column}` cannot be a column. A dot names a key of {', '.join(_DOTTED)}, "
                "as in `input.question`"
            )


def _case(table: Table, line: int, cells: list[str]) -> dict[str, Any]:
    filled = {name: cell for name, cell in zip(table.columns, cells, strict=True) if cell.strip()}
    if "" in filled:
        raise InputError("a cell is in a column with no name. Name or remove it", table.path, line)
    case: dict[str, Any] = {}
    for column, cell in filled.items():
        holder, steps = case, column.split(".")
        for depth, step in enumerate(steps[:-1], 1):
            if (whole := ".".join(steps[:depth])) in filled:
                message = f"both `{whole}` and `{column}` are filled in. Keep one"
                raise InputError(message, table.path, line)
            holder = holder.setdefault(step, {})
        holder[steps[-1]] = _value(column, cell, table.path, line)
    return case


def _value(column: str, cell: str, path: Path, line: int) -> Any:
    if column in _NAMES:
        return cell.strip()
    if column in _FLAGS:
        return _TRUTHS.get(cell.strip().lower(), cell)
    if column.startswith("expect") and _SCALAR.fullmatch(cell):
        return values.Untyped(cell)
    # As text, a mapping with Python's or a word processor's quotes would fail every trial.
    is_meant = column in _ALWAYS_JSON or (column.startswith("expect") and _MAPPING.fullmatch(cell))
    value = parse_json(cell, path, line) if is_meant or _is_json(cell) else cell
    if column in _NAME_LISTS and isinstance(value, str):
        return [tag.strip() for tag in re.split("[,;]", value) if tag.strip()]
    if column in _LISTS and not isinstance(value, list):
        return [value]
    return value


def _is_json(cell: str) -> bool:
    if not cell.lstrip().startswith(("{", "[")):
        return False
    try:
        values.decode(cell)
    except values.NOT_JSON as error:
        return isinstance(error, RecursionError)  # to be refused as too deep, and not read as text
    return True
