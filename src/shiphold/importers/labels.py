"""A table of labels: a row for what one person or judge said of one item."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.numbers import Notation
from shiphold.importers.cells import MISSING, VERDICTS, signed
from shiphold.importers.columns import Batch, read_batches
from shiphold.wording import clip, some

HUMAN, JUDGE = "human", "judge"
_REQUIRED = ("item", "labeller", "label")
_COLUMNS = frozenset((*_REQUIRED, "category"))
_LARGEST = 1e15

Label = bool | float | str | None
"""A word for pass or fail, a number, any other word in lower case, or nothing."""


class LabelRow(Struct, frozen=True):
    item: str
    is_human: bool
    name: str
    """The labeller, without `human:` or `judge:`."""
    label: Label
    category: str | None
    refuse: Callable[[str], InputError]


def read_labels(path: Path) -> list[LabelRow]:
    """A row for each item and labeller. A row that repeats an earlier one is left out."""
    rows: dict[tuple[str, bool, str], LabelRow] = {}
    for row in _rows(path):
        if rows.setdefault((row.item, row.is_human, row.name), row).label != row.label:
            raise row.refuse(
                f"`{clip(row.name, 60)}` gave `{clip(row.item, 60)}` another label above. "
                "Keep one, or name the labellers apart"
            )
    if not rows:
        raise InputError("the file has no labels", path, 1)
    return list(rows.values())


def _rows(path: Path) -> Iterator[LabelRow]:
    notation = Notation()
    for batch in read_batches(path, _COLUMNS):
        require_columns(batch, _REQUIRED)
        batch.refuse_near_misses(["category"])
        items, labellers, categories = map(batch.text, ("item", "labeller", "category"))
        for row, label in enumerate(label_column(batch, notation)):
            refuse = partial(batch.refuse, row=row)
            if not (item := items[row].strip()):
                raise refuse("`item` is empty. Fill it in on every row")
            kind, name = split_labeller(labellers[row])
            if not (kind and name):
                raise refuse(
                    f'the labeller "{clip(labellers[row], 60)}" is neither a person nor a judge. '
                    "Write it as `human:NAME` or `judge:NAME`"
                )
            yield LabelRow(
                item, kind == HUMAN, name, label, categories[row].strip() or None, refuse
            )


def split_labeller(labeller: str) -> tuple[str | None, str]:
    """`HUMAN`, `JUDGE` or None, and the rest of the name."""
    prefix, _, name = labeller.partition(":")
    kind = prefix.strip().lower()
    return (kind, name.strip()) if kind in (HUMAN, JUDGE) else (None, labeller.strip())


def require_columns(batch: Batch, names: Sequence[str]) -> None:
    for name in names:
        if name not in batch.columns:
            found = some([*filter(None, batch.names)], 12) or "none"
            raise batch.refuse_columns(
                f"there is no `{name}` column. These labels need {', '.join(names)}, "
                f"and the columns here are: {found}"
            )


def label_column(batch: Batch, notation: Notation, name: str = "label") -> Iterator[Label]:
    cells = [cell.strip().lower() for cell in batch.text(name)]
    notation.learn({signed(cell)[1] for cell in cells})
    for row, cell in enumerate(cells):
        try:
            yield _label(cell, notation, batch.delimiter)
        except ValueError as error:
            raise batch.refuse(f'`{name}` "{clip(cell, 60)}" {error}', row) from None


def _label(cell: str, notation: Notation, delimiter: str | None) -> Label:
    sign, digits = signed(cell)
    if not digits.lstrip(".,+")[:1].isdecimal() or set(digits) & set("abcdfghijklmnopqrstuvwxyz"):
        return None if cell in MISSING else VERDICTS.get(cell, cell)
    number = notation.read(digits.removesuffix("%"), whole=False, delimiter=delimiter)
    if number > _LARGEST:
        raise ValueError("is too large to be true")
    return sign * number / (100 if digits.endswith("%") else 1)
