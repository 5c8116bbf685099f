"""Reads the rows of any file of labels: on trials, on a judge's items, or a bare table."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.numbers import Notation
from shiphold.importers.batches import Batch, read_batches
from shiphold.importers.cells import MISSING, VERDICTS, signed
from shiphold.wording import clip, some

HUMAN, JUDGE = "human", "judge"
MAX_ROWS = 1_000_000
_LARGEST = 1e15

Label = bool | float | str | None
"""A word for pass or fail, a number, any other word in lower case, or nothing."""


class LabelRow(Struct, frozen=True, gc=False):
    batch: Batch
    index: int
    label: Label
    kind: str | None
    """`HUMAN` or `JUDGE`, where the labeller is written with that in front."""
    labeller: str
    score: Label

    def __getitem__(self, column: str) -> str:
        """The cell as text, with accents in one form. A missing cell is empty."""
        cell = cells[self.index] if (cells := self.batch.columns.get(column)) else None
        return "" if cell is None else normalize("NFC", str(cell).strip())

    def refuse(self, message: str) -> InputError:
        return self.batch.refuse(message, self.index)


def read_labels(
    path: Path, required: Sequence[str], important: Sequence[str], others: Sequence[str] = ()
) -> list[LabelRow]:
    """The columns besides `label`. One that is nearly spelt like an `important` one is refused."""
    rows: list[LabelRow] = []
    notation = Notation()
    for batch in read_batches(path, {"label", *required, *important, *others}):
        if len(rows) + batch.size > MAX_ROWS:
            raise InputError(f"a file of labels may have {MAX_ROWS:,} rows. Split it", path)
        _require_columns(batch, (*required, "label"))
        batch.refuse_near_misses(important)
        labellers = map(cache(split_labeller), batch.text("labeller"))
        labels, scores = (_column(batch, name, notation) for name in ("label", "score"))
        for row, (label, who, score) in enumerate(zip(labels, labellers, scores, strict=True)):
            rows.append(LabelRow(batch, row, label, *who, score))
    if not rows:
        raise InputError("the file has no labels", path, 1)
    return rows


def split_labeller(labeller: str) -> tuple[str | None, str]:
    """`HUMAN`, `JUDGE` or None, and the rest of the name."""
    labeller = normalize("NFC", labeller)
    prefix, _, name = labeller.partition(":")
    kind = prefix.strip().lower()
    return (kind, name.strip()) if kind in (HUMAN, JUDGE) else (None, labeller.strip())


def _require_columns(batch: Batch, names: Sequence[str]) -> None:
    for name in names:
        if name not in batch.columns:
            found = some([*filter(None, batch.names)], 12) or "none"
            raise batch.refuse_columns(
                f"there is no `{name}` column. These labels need {', '.join(names)}, "
                f"and the columns here are: {found}"
            )


def _column(batch: Batch, name: str, notation: Notation) -> list[Label]:
    cells = [cell.strip().lower() for cell in batch.text(name)]
    meanings: dict[str, Label] = dict.fromkeys(cells)
    notation.learn({signed(cell)[1] for cell in meanings})
    for cell in meanings:
        try:
            meanings[cell] = _label(cell, notation, batch.delimiter)
        except ValueError as error:
            raise batch.refuse(f'`{name}` "{clip(cell, 60)}" {error}', cells.index(cell)) from None
    return [meanings[cell] for cell in cells]


def _label(cell: str, notation: Notation, delimiter: str | None) -> Label:
    sign, digits = signed(cell)
    if not digits.lstrip(".,+")[:1].isdecimal() or set(digits) & set("abcdfghijklmnopqrstuvwxyz"):
        return None if cell in MISSING else VERDICTS.get(cell, cell)
    number = notation.read(digits.removesuffix("%"), whole=False, delimiter=delimiter)
    if number > _LARGEST:
        raise ValueError("is too large to be true")
    return sign * number / (100 if digits.endswith("%") else 1)
