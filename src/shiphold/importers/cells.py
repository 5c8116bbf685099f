"""What the cells of a results file mean."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from shiphold.exchange import UNFINISHED, Outcome
from shiphold.formats.numbers import Notation
from shiphold.formats.table import column_name
from shiphold.importers.batches import Batch
from shiphold.records.rows import AMOUNTS, COUNTS
from shiphold.stats.types import Counts
from shiphold.wording import clip, nearest, some

T = TypeVar("T")

MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
VERDICTS = {
    **dict.fromkeys(("1", "true", "yes", "pass", "passed"), True),
    **dict.fromkeys(("0", "false", "no", "fail", "failed"), False),
}
OUTCOME_LIKE = ("status", "error", "error_type")
_FAILURES = frozenset(Outcome) - {Outcome.OK}
_LONGEST_WORD = 20
_LARGEST = 10**15
_AmountColumn = list[Annotated[float, msgspec.Meta(ge=0, le=_LARGEST)] | None]
_CountColumn = list[Annotated[int, msgspec.Meta(ge=0, le=_LARGEST)] | None]
_ScoreColumn = list[Annotated[float, msgspec.Meta(ge=-_LARGEST, le=_LARGEST)] | None]


class _Codes(dict[object, int]):
    """The position of each spelling's meaning among the column's. A spelling is read once."""

    def __init__(self, read: Callable[[str], object]) -> None:
        self._read = read
        self._positions: dict[object, int] = {}
        self.meanings: list[Any] = []

    def __missing__(self, cell: object) -> int:
        meaning = self._read("" if cell is None else str(cell).strip())
        code = self[cell] = self._positions.setdefault(meaning, len(self.meanings))
        if code == len(self.meanings):
            self.meanings.append(meaning)
        return code


class Cells:
    """Reads the columns of one file, batch by batch."""

    def __init__(self) -> None:
        self._notation = Notation()
        self._codes = {
            "variant": _Codes(_name),
            "case": _Codes(_name),
            "category": _Codes(lambda cell: cell or None),
            "trial": _Codes(partial(_ordinal, first=0)),
            "attempt": _Codes(lambda cell: _ordinal(cell or "1", first=1)),
            "outcome": _Codes(_outcome),
            "passed": _Codes(_passed),
        }

    def codes(self, batch: Batch, name: str) -> Counts:
        """A column of labels, as positions among its `meanings`."""
        code_of = self._codes[name].__getitem__
        with suppress(ValueError, TypeError):  # read again as text, to name the row
            if name not in batch.columns:
                return np.full(batch.size, code_of(""), np.int32)
            return np.fromiter(map(code_of, batch.columns[name]), np.int32, batch.size)
        return np.array(_read_column(batch, name, code_of), np.int32)

    def meanings(self, name: str) -> Sequence[Any]:
        return self._codes[name].meanings

    def labels(self, batch: Batch, name: str) -> list[Any]:
        return [*map(self.meanings(name).__getitem__, self.codes(batch, name).tolist())]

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
        return _read_column(batch, name, cache(partial(self._score, batch.delimiter)))

    def _score(self, delimiter: str | None, cell: str) -> float | None:
        if (word := cell.strip().lower()) in VERDICTS:
            return float(VERDICTS[word])
        if word in MISSING or word == "error":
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


def refuse_stray_outcomes(batch: Batch) -> None:
    """Ignored, a provider's errors would count against the baseline, and help the candidate."""
    if "outcome" in batch.columns:
        return
    for name in filter(batch.columns.__contains__, OUTCOME_LIKE):
        words = {cell for cell in batch.text(name) if len(cell) <= _LONGEST_WORD}
        if found := _FAILURES.intersection(map(column_name, words)):
            raise batch.refuse_columns(
                f"the column `{name}` holds {some(sorted(found))}. Name it `outcome` if it says "
                "how the attempt ended, or give it another name to ignore it"
            )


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
        raise ValueError(f"is not a way for an attempt to end. {_outcome_advice(cell)}") from None


def _outcome_advice(cell: str) -> str:
    """An unmeasured outcome is never the guess, since it would excuse the agent's own failure."""
    if close := nearest(cell.lower(), UNFINISHED, 0.8):
        return f"Did you mean `{close}`?"
    return f"An error of the agent's own is `crashed`. Choose from: {', '.join(Outcome)}."


def _passed(cell: str) -> bool | None:
    if (word := _without_zero_fraction(cell.lower())) in MISSING:
        return None
    if word not in VERDICTS:
        raise ValueError(
            "is neither a pass nor a fail. Write 1 or 0, true or false, yes or no, or pass or "
            "fail, and turn a score into one of those first"
        )
    return VERDICTS[word]
