"""Imports a judge's labels from a file in which each row has the parts that were labelled."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.safe_cells import from_cell
from shiphold.importers.labels import JUDGE, LabelRow, read_labels
from shiphold.judges.parts import Parts, part_of
from shiphold.records.evidence.judge_labels import JudgeLabel
from shiphold.runner.replies import TOO_DEEP, is_too_deep
from shiphold.suite.judges import Judge, judges_of
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.labels import ITEM_ID, Item, add_labels, item_id
from shiphold.trust.judges.names import full_name
from shiphold.wording import clip, some

_PARTS = Parts.__struct_fields__
_COLUMNS = (*_PARTS, "item", "case", "category", "note", "score")
_ANSWERS = ("yes", "no", "true", "false")


class Intake(Struct, frozen=True):
    """What became of the rows of a file."""

    rows: int
    new: int
    empty: int
    by_models: int


def import_labels(
    suite: Suite, path: Path, default_judge: str | None, default_labeller: str
) -> Intake:
    """Add all of people's labels in the file, or none."""
    rows, judges = read_labels(path, (), ("labeller", "judge"), _COLUMNS), judges_of(suite)
    filled = [row for row in rows if row.label is not None]
    if not (by_people := [row for row in filled if row.kind != JUDGE]):
        raise InputError("no person has labelled anything. Fill in `label`: pass or fail", path)
    labels: dict[tuple[str, str, str], JudgeLabel] = {}
    for row in by_people:
        try:
            name = _judge_named(_text(row, "judge") or default_judge, list(judges))
            parts, judge = _parts(row), judges[name]
            label = _label(row, name, judge, parts, row.labeller or default_labeller)
            key = name, _vetted_id(row, judge, parts), label.labeller.casefold()
        except InputError as error:
            raise row.refuse(str(error)) from None
        if labels.setdefault(key, label).passed != label.passed:
            raise row.refuse("the same item has the other label above. Keep one, or name labellers")
    new = add_labels(suite, labels.values())
    return Intake(len(rows), new, len(rows) - len(filled), len(filled) - len(by_people))


def _text(row: LabelRow, column: str) -> str | None:
    """Without the mark that keeps a spreadsheet from converting a cell."""
    return row[column].removeprefix("'") or None


def _judge_named(name: str | None, known: Sequence[str]) -> str:
    if not name:
        raise InputError(f"this may be for any of {some(known)}. Add a `judge` column, or --judge")
    return full_name(name, known)


def _parts(row: LabelRow) -> Parts:
    cells = {n: column[row.index] for n, column in row.batch.columns.items() if n in _PARTS}
    if row.batch.table:
        read = from_cell if ITEM_ID.fullmatch(row["item"]) else _json_or_text
        cells = {name: read(cell) for name, cell in cells.items()}
    if is_too_deep(*cells.values()):
        raise InputError(TOO_DEEP)
    return Parts(**cells)


def _json_or_text(cell: str) -> Any:
    try:
        return values.decode(cell) if cell.lstrip().startswith(("{", "[")) else cell
    except values.NOT_JSON:
        return cell


def _vetted_id(row: LabelRow, judge: Judge, parts: Parts) -> str:
    try:
        found = item_id(judge, parts)
    except ValueError as error:
        needs = ", ".join(dict.fromkeys(map(part_of, judge.sees)))
        raise InputError(f"{str(error).rpartition('. ')[0]}. Each row needs: {needs}") from None
    if ITEM_ID.fullmatch(row["item"]) and found != row["item"]:
        raise InputError(
            "this item is not as it was sampled: a cell was changed or cut, or the judge sees "
            "other parts now. Sample it again, or empty `item` to take the cells as they are"
        )
    return found


def _label(row: LabelRow, name: str, judge: Judge, parts: Parts, labeller: str) -> JudgeLabel:
    if (score := row.score) is not None and not (type(score) is float and 0 <= score <= 1):
        raise InputError("`score` must be from 0 to 1, or empty")
    item = Item(judge=name, parts=parts, case=_text(row, "case"), category=_text(row, "category"))
    return item.labelled(labeller, passed=_passed(row, judge), note=_text(row, "note"), score=score)


def _passed(row: LabelRow, judge: Judge) -> bool:
    (question, *others), spelling = judge.questions, row["label"].lower().removeprefix("'")
    choices = {} if others else {name.lower(): each for name, each in question.options.items()}
    if question.kind == "choice" and spelling in choices:
        return choices[spelling].credit == 1
    if spelling in _ANSWERS and "no" in choices and choices["no"].credit:
        raise InputError(
            f'"{spelling}" could mean either, since "no" passes this judge. Write pass or fail'
        )
    if row.label not in (0, 1):
        raise InputError(f'`label` "{clip(spelling, 60)}" must be pass or fail, or empty')
    return bool(row.label)
