"""A table of labels on whole trials: a row for what one person said of one trial."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.numbers import Notation
from shiphold.formats.table import column_name
from shiphold.importers.columns import Batch, read_batches
from shiphold.importers.labels import JUDGE, label_column, require_columns, split_labeller

PLACE = ("run", "variant", "trial")
_TEXTS = ("case", "trial_id", "labeller", "note", "chosen_by", *PLACE)
_COLUMNS = frozenset((*_TEXTS, "label"))
_NAMELESS = "imported"


class TrialLabel(Struct, frozen=True, kw_only=True):
    case: str
    trial_id: str
    """The hash of the trial, which needs no case and no place."""
    place: dict[str, str]
    """Those of `PLACE` that the row gives."""
    labeller: str
    passed: bool
    note: str
    chosen_by: str
    refuse: Callable[[str], InputError]


def read_trial_labels(path: Path) -> list[TrialLabel]:
    """A row with no label is one that nobody has got to, and is left out."""
    notation = Notation()
    rows = [row for batch in read_batches(path, _COLUMNS) for row in _rows(batch, notation)]
    if not rows:
        raise InputError("the file has no labels", path, 1)
    return rows


def _rows(batch: Batch, notation: Notation) -> Iterator[TrialLabel]:
    require_columns(batch, ("label",) if "trial_id" in batch.columns else ("case", "label"))
    batch.refuse_near_misses(("labeller", "note", "chosen_by", *PLACE))
    columns = {name: batch.text(name) for name in _TEXTS}
    for row, label in enumerate(label_column(batch, notation)):
        if label is None:
            continue
        cells = {name: column[row].strip() for name, column in columns.items()}
        cells["trial"] = cells["trial"].removesuffix(".0")  # as pandas writes a column with gaps
        refuse = partial(batch.refuse, row=row)
        if label not in (0, 1):
            raise refuse("`label` must be pass or fail (or yes or no, true or false, 1 or 0)")
        kind, name = split_labeller(cells["labeller"])
        if kind == JUDGE:
            raise refuse("this is a judge's label, and the suite is held to people. Remove the row")
        if "labeller" in batch.columns and not name:
            raise refuse("`labeller` is empty. Fill it in on every row")
        yield TrialLabel(
            case=cells["case"],
            trial_id=cells["trial_id"],
            place={name: cells[name] for name in PLACE if cells[name]},
            labeller=name or _NAMELESS,
            passed=bool(label),
            note=cells["note"],
            chosen_by=column_name(cells["chosen_by"]),
            refuse=refuse,
        )
