"""Reads a file of labels in which each row has the parts that were labelled."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold.checks.matching import parsed
from shiphold.errors import InputError
from shiphold.formats.numbers import Notation
from shiphold.formats.safe_cells import from_cell
from shiphold.importers.columns import Batch, read_batches
from shiphold.importers.labels import JUDGE, Label, label_column, require_columns, split_labeller
from shiphold.judges.parts import Parts, part_of
from shiphold.runner.replies import TOO_DEEP, is_too_deep
from shiphold.suite.judges import Judge
from shiphold.trust.judges.labels import ITEM_ID, Item, Opinion, item_id
from shiphold.trust.judges.names import full_name
from shiphold.wording import clip, some

_ABOUT = ("item", "judge", "case", "category", "labeller", "note")
_COLUMNS = frozenset((*Parts.__struct_fields__, *_ABOUT, "label", "score"))
_ANSWERS = ("yes", "no", "true", "false")


class Intake(Struct, frozen=True):
    """What became of the rows of a file."""

    rows: int
    new: int
    empty: int
    by_models: int


class _Row(Struct, frozen=True):
    about: dict[str, str]
    parts: Parts
    label: Label
    spelling: str
    score: Label
    refuse: Callable[[str], InputError]


def read_opinions(
    path: Path, judges: Mapping[str, Judge], default: str | None, labeller: str
) -> tuple[list[Opinion], Intake]:
    """`default` and `labeller` are for rows that name no judge and no labeller."""
    rows = list(_rows(path))
    filled = [row for row in rows if row.label is not None]
    by_people = [row for row in filled if split_labeller(row.about["labeller"])[0] != JUDGE]
    if not by_people:
        raise InputError(
            "no person has labelled anything here. Fill in `label`: pass or fail", path
        )
    opinions: dict[tuple[str, str, str], Opinion] = {}
    for row in by_people:
        name = _judge_named(row, list(judges), default)
        opinion = _opinion(row, name, judges[name], labeller)
        key = name, _vetted_id(row, judges[name]), opinion.labeller
        if opinions.setdefault(key, opinion).passed != opinion.passed:
            raise row.refuse("the same item has the other label above. Keep one, or name labellers")
    intake = Intake(len(rows), 0, len(rows) - len(filled), len(filled) - len(by_people))
    return list(opinions.values()), intake


def _rows(path: Path) -> Iterator[_Row]:
    notation = Notation()
    for batch in read_batches(path, _COLUMNS):
        require_columns(batch, ["label"])
        batch.refuse_near_misses(("labeller", "judge"))
        labels = zip(*(label_column(batch, notation, n) for n in ("label", "score")), strict=True)
        texts = {name: batch.text(name) for name in (*_ABOUT, "label")}
        for row, (label, score) in enumerate(labels):
            about = {name: cells[row].strip().removeprefix("'") for name, cells in texts.items()}
            parts = _parts(batch, row, is_sampled=bool(ITEM_ID.fullmatch(about["item"])))
            refuse = partial(batch.refuse, row=row)
            yield _Row(about, parts, label, about["label"].lower(), score, refuse)


def _parts(batch: Batch, row: int, *, is_sampled: bool) -> Parts:
    cells = {n: batch.columns[n][row] for n in Parts.__struct_fields__ if n in batch.columns}
    if batch.table:
        cells = {n: from_cell(cell) if is_sampled else _typed(cell) for n, cell in cells.items()}
    if is_too_deep(*cells.values()):
        raise batch.refuse(TOO_DEEP, row)
    return Parts(**cells)


def _typed(cell: str) -> Any:
    return parsed(cell) if cell.lstrip().startswith(("{", "[")) else cell


def _judge_named(row: _Row, known: Sequence[str], default: str | None) -> str:
    if not (name := row.about["judge"] or default):
        raise row.refuse(f"this may be for any of {some(known)}. Add a `judge` column, or --judge")
    try:
        return full_name(name, known)
    except InputError as error:
        raise row.refuse(str(error)) from None


def _vetted_id(row: _Row, judge: Judge) -> str:
    try:
        found = item_id(judge, row.parts)
    except ValueError as error:
        needs = ", ".join(dict.fromkeys(map(part_of, judge.sees)))
        raise row.refuse(f"{str(error).rpartition('. ')[0]}. Each row needs: {needs}") from None
    if ITEM_ID.fullmatch(row.about["item"]) and found != row.about["item"]:
        raise row.refuse(
            "this item is not as it was sampled: a cell was changed or cut, or the judge sees "
            "other parts now. Sample it again, or empty `item` to take the cells as they are"
        )
    return found


def _opinion(row: _Row, name: str, judge: Judge, labeller: str) -> Opinion:
    about, score = row.about, row.score
    if score is not None and not (type(score) is float and 0 <= score <= 1):
        raise row.refuse("`score` must be from 0 to 1, or empty")
    case, category = about["case"] or None, about["category"] or None
    return Opinion(
        item=Item(judge=name, parts=row.parts, case=case, category=category),
        labeller=split_labeller(about["labeller"])[1] or labeller,
        passed=_passed(row, judge),
        score=score,
        note=about["note"] or None,
    )


def _passed(row: _Row, judge: Judge) -> bool:
    question, *others = judge.questions
    choices = {} if others else {name.lower(): each for name, each in question.options.items()}
    if question.kind == "choice" and row.spelling in choices:
        return choices[row.spelling].credit == 1
    if row.spelling in _ANSWERS and "no" in choices and choices["no"].credit:
        raise row.refuse(
            f'"{row.spelling}" could mean either, since "no" passes this judge. Write pass or fail'
        )
    if row.label not in (0, 1):
        raise row.refuse(f'`label` "{clip(row.spelling, 60)}" must be pass or fail, or empty')
    return bool(row.label)
