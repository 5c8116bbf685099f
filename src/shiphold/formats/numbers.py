"""Numbers as spreadsheets write them: `$0.12`, `0,12 €`, `127,391`, `1 234,5`."""

import re
from collections.abc import Iterable
from math import isfinite

_CURRENCY = re.compile(r"US\$|USD|[$€£]", re.IGNORECASE)
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_FORMS = {
    mark: re.compile(
        rf"\+?(?=[{mark}]?\d)([1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)"
        rf"(?:[{mark}](\d*))?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


class Notation:
    """The decimal marks that one file has been seen to use."""

    def __init__(self) -> None:
        self._marks: set[str] = set()

    def has_decimal_point(self, delimiter: str | None) -> bool:
        """Whether `1.234` is safely a fraction. Semicolons hint that it may be a thousand."""
        return self._marks == {"."} or not (self._marks or delimiter == ";")

    def learn(self, cells: Iterable[str]) -> None:
        """Note the mark of each number that can be read in only one way."""
        for cell in cells:
            if len(readings := _readings(cell)) == 1:
                self._marks.update(readings)

    def read(self, cell: str, *, whole: bool, delimiter: str | None) -> float:
        """Raise ValueError, with the end of a sentence about the cell, unless it is one number."""
        readings = _readings(cell)
        if whole:
            readings = {mark: number for mark, number in readings.items() if number.is_integer()}
        if not readings:
            raise ValueError(f"is not a {'whole ' if whole else ''}number of 0 or more")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if len(self._marks) == 1:
            return readings[next(iter(self._marks))]
        if self.has_decimal_point(delimiter) and not whole and "," not in cell:
            return readings["."]
        low, high = sorted(readings.values())
        raise ValueError(f"could be {low:g} or {high:.0f}. Write it as one of those")


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    text = _SPACING.sub("", _CURRENCY.sub("", cell).strip())
    forms = {mark: form.fullmatch(text) for mark, form in _FORMS.items()}
    numbers = {mark: _value(*parts.groups("")) for mark, parts in forms.items() if parts}
    return {mark: number for mark, number in numbers.items() if isfinite(number)}


def _value(whole: str, fraction: str, exponent: str) -> float:
    return float(f"{whole.replace(',', '').replace('.', '')}.{fraction}{exponent}")
