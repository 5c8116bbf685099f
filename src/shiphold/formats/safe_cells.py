"""Values as cells that a spreadsheet neither runs nor changes, and that read back the same."""

import re
from typing import Any

from shiphold import values

_AS_TEXT = "'"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f]")
_LEFT_ALONE = re.compile(r"(?!(true|false|null)\s*\Z)(?!.{0,20}\d.{0,20}\Z)[^\W\d_]", re.IGNORECASE)
"""Text that starts with a letter, and is too long or too wordy to be taken for a date."""


def to_cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str) or _UNPRINTABLE.search(value):
        return values.show(value)
    return value if _LEFT_ALONE.match(value) else _AS_TEXT + value


def from_cell(cell: str) -> Any:
    if cell.startswith(_AS_TEXT):
        return cell[1:]
    try:
        return values.decode(cell)
    except values.NOT_JSON:
        return cell or None
