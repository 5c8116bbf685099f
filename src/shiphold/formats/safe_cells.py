"""Values as cells that a spreadsheet neither runs nor changes, and that read back the same."""

import re
from typing import Any

from shiphold import values

_AS_TEXT = "'"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f]")
_LEFT_ALONE = re.compile(
    r"""(?! (true|false|null) \s* \Z )
        (?! [^\W\d_]{3,9} [ ./-]* \d [\d ,./-]* \Z )    # a month and a day
        [^\W\d_]                                        # no formula or number starts with a letter
    """,
    re.IGNORECASE | re.VERBOSE,
)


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
