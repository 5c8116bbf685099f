"""Times as spreadsheets write them: `14.01.2027 9:30`, `1/14/2027 9:30 PM`, `14 Jan 2027`."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

_WRITTEN = re.compile(
    r"(\d\d?)([./ -])(\d\d?|[A-Za-z]{3})\2(\d{4})(?:,? +(\d\d?)(:\S+?)(?: ?([AP])M)?)?(?: UTC)?"
)


class SheetDates:
    def __init__(self, column: Iterator[Any]) -> None:
        """The `column` is read only for a date such as `01/02/2027`, to see how others go."""
        self._column = column

    def as_iso(self, cell: Any) -> Any:
        """Whatever is in another form, or could be two days, stays as it is."""
        if not (parts := _parts_of(cell)):
            return cell
        day, mark, month, year, hour, rest, half = parts.groups("")
        if month.isalpha():
            month = str(datetime.strptime(month, "%b").month)
        elif mark != "." and int(day) != int(month):
            if self._is_day_first is None:
                return cell
            day, month = (day, month) if self._is_day_first else (month, day)
        hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour or 0)
        return f"{year}-{month:0>2}-{day:0>2}T{hours:02}{rest}"

    @cached_property
    def _is_day_first(self) -> bool | None:
        for parts in filter(None, map(_parts_of, self._column)):
            if parts[3].isdecimal() and max(int(parts[1]), int(parts[3])) > 12:
                return int(parts[1]) > 12
        return None


def _parts_of(cell: Any) -> re.Match[str] | None:
    return _WRITTEN.fullmatch(cell.strip()) if type(cell) is str else None
