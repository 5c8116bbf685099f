"""What the cells of a results file mean."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec

from shiphold.exchange import Outcome
from shiphold.formats.numbers import Notation
from shiphold.formats.table import column_name
from shiphold.importers.columns import Batch
from shiphold.wording import clip, suggest

T = TypeVar("T")

AMOUNTS = ("latency_ms", "cost_usd")
COUNTS = ("tokens_input", "tokens_cached", "tokens_output", "tool_calls")

MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
VERDICTS = {
    **dict.fromkeys(("1", "true", "yes", "pass", "passed"), True),
    **dict.fromkeys(("0", "false", "no", "fail", "failed"), False),
}
_LARGEST = 10**15
_AmountColumn = list[Annotated[float, msgspec.Meta(ge=0, le=_LARGEST)] | None]
_CountColumn = list[Annotated[int, msgspec.Meta(ge=0, le=_LARGEST)] | None]
_ScoreColumn = list[Annotated[float, msgspec.Meta(ge=-_LARGEST, le=_LARGEST)] | None]


class _Meanings(dict[str, T]):
    """Reads each spelling once, so that equal cells also share one object."""

    def __init__(self, read: Callable[[str], T]) -> None:
        self.read = read

    def __missing__(self, cell: str) -> T:
        meaning = self[cell] = self.read(cell.strip())
        return meaning


class Cells:
    """Reads the columns of one file, batch by batch."""

    def __init__(self) -> None:
        self._notation = Notation()
        self._meanings: dict[str, _Meanings[Any]] = {
            "variant": _Meanings(_name),
            "case": _Meanings(_name),
            "category": _Meanings(lambda cell: cell or None),
            "trial": _Meanings(partial(_ordinal, first=0)),
            "attempt": _Meanings(lambda cell: _ordinal(cell or "1", first=1)),
            "outcome": _Meanings(_outcome),
            "passed": _Meanings(_passed),
        }

    def labels(self, batch: Batch, name: str) -> list[Any]:
        meaning_of = self._meanings[name].__getitem__
        if name not in batch.columns and name in ("category", "attempt", "outcome"):
            return [meaning_of("")] * batch.size
        return _read_column(batch, name, meaning_of)

    def seen(self, name: str) -> Iterable[Any]:
        """The meanings that `labels` has given so far."""
        return self._meanings[name].values()

    def numbers(self, batch: Batch) -> dict[str, list[Any]]:
        """Those of AMOUNTS and COUNTS that the batch has."""
        names = [name for name in (*AMOUNTS, *COUNTS) if name in batch.columns]
        columns = {name: self._plain_numbers(batch, name) for name in names}
        if all(columns.values()):
            return columns
        for name in names:
            self._notation.learn(set(batch.text(name)))
        return {
            name: self._plain_numbers(batch, name)
            or _read_column(batch, name, partial(self._number, name, batch.delimiter))
            for name in names
        }

    def scores(self, batch: Batch, name: str) -> list[float | None]:
        """A column of numbers of either sign, or of passes and fails."""
        if not batch.table:
            with suppress(msgspec.ValidationError):
                return msgspec.convert(batch.columns[name], _ScoreColumn)
        self._notation.learn({signed(cell)[1] for cell in batch.text(name)})
        return _read_column(
            batch, name, _Meanings(partial(self._score, batch.delimiter)).__getitem__
        )

    def _score(self, delimiter: str | None, cell: str) -> float | None:
        if cell.lower() in VERDICTS:
            return float(VERDICTS[cell.lower()])
        if cell.lower() in MISSING or cell.lower() == "error":
            return None
        sign, digits = signed(cell)
        if not any(map(str.isdecimal, digits)):
            raise ValueError("is not a score. Write a number, or true or false")
        return sign * _plausible(self._notation.read(digits, whole=False, delimiter=delimiter))

    def _plain_numbers(self, batch: Batch, name: str) -> list[Any]:
        """The column in one step when it is written as a program would write it, or else []."""
        cells = batch.columns[name]
        kind: Any = _CountColumn if name in COUNTS else _AmountColumn
        dot_is_safe = name in AMOUNTS and self._notation.has_decimal_point(batch.delimiter)
        with suppress(msgspec.ValidationError):
            if not batch.table:
                return list(msgspec.convert(cells, kind))
            if dot_is_safe or "." not in "".join(cells):
                filled = cells if all(cells) else [cell or None for cell in cells]
                return list(msgspec.convert(filled, kind, strict=False))
        return []

    def _number(self, name: str, delimiter: str | None, cell: str) -> float | None:
        if cell.strip().lower() in MISSING:
            return None
        number = _plausible(self._notation.read(cell, whole=name in COUNTS, delimiter=delimiter))
        return int(number) if name in COUNTS else number


def _plausible(number: float) -> float:
    if number > _LARGEST:
        raise ValueError("is too large to be true. Leave the cell empty if it is unknown")
    return number


def signed(cell: str) -> tuple[int, str]:
    text = cell.strip()
    return (-1, text[1:]) if text.startswith(("-", "−")) else (1, text)


def _read_column(batch: Batch, name: str, read: Callable[[str], T]) -> list[T]:
    cells = batch.text(name)
    meanings: list[T] = []
    try:
        meanings.extend(map(read, cells))
    except ValueError as error:
        row = len(meanings)
        shown = f' "{clip(cells[row], 60)}"' if cells[row].strip() else ""
        raise batch.refuse(f"`{name}`{shown} {error}", row) from None
    return meanings


def _name(cell: str) -> str:
    if not cell:
        raise ValueError("is empty. Fill it in on every row")
    return cell


def _without_zero_fraction(cell: str) -> str:
    """Data frames and spreadsheets write 1 as `1.0` or `1,00`."""
    whole, _, fraction = cell.replace(",", ".").partition(".")
    return whole if fraction in ("0", "00") else cell


def _ordinal(cell: str, *, first: int) -> int:
    digits = _without_zero_fraction(_name(cell))
    if not (digits.isdecimal() and len(digits) <= 9 and int(digits) >= first):
        raise ValueError(f"is not a whole number from {first} to 999,999,999")
    return int(digits)


def _outcome(cell: str) -> Outcome:
    if cell.lower() in MISSING:
        return Outcome.OK
    try:
        return Outcome(column_name(cell))
    except ValueError:
        raise ValueError(f"is not a way for an attempt to end. {suggest(cell, Outcome)}") from None


def _passed(cell: str) -> bool | None:
    if (word := _without_zero_fraction(cell.lower())) in MISSING:
        return None
    if word not in VERDICTS:
        raise ValueError(
            "is neither a pass nor a fail. Write 1 or 0, true or false, yes or no, or pass or "
            "fail, and turn a score into one of those first"
        )
    return VERDICTS[word]
