"""Writes a run's items to a file, for a person to label."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.json_text import JSON_LINES
from shiphold.formats.safe_cells import to_cell
from shiphold.judges.parts import part_of
from shiphold.suite.judges import Judge, Question
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.labels import Item, item_id
from shiphold.trust.judges.names import command
from shiphold.trust.judges.queue import Picker
from shiphold.trust.runs import find_runs


class Sample(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/judge-sample@1"
    judge: str
    file: str
    items: int
    cases: int
    categories: dict[str, int]
    next: str


def sample(suite: Suite, runs: Sequence[Path], out: Path, judge: str | None, most: int) -> Sample:
    """From these runs, or else from all of the suite's own."""
    picker = Picker(suite, find_runs(suite, runs), judge)
    if not (items := list(picker.next_items(most, blind_only=True).values())):
        raise InputError(
            f"no run has an item for `{picker.name}` that still needs a label. Name a run, or make "
            "one with more cases, more repeats or another variant"
        )
    _write(out, items, picker.judge)
    return Sample(
        judge=picker.name,
        file=str(out),
        items=len(items),
        cases=len({item.case for item in items}),
        categories=dict(Counter(sorted(item.category for item in items if item.category))),
        next=command("calibrate", suite, picker.name, "--labels", str(out), "--labeller", "NAME"),
    )


def _write(path: Path, items: Sequence[Item], judge: Judge) -> None:
    """Never over a file, which may hold an afternoon's labels."""
    rows = [_to_fill_in(item, judge) for item in items]
    if path.suffix.lower() in JSON_LINES:
        content = b"".join(values.encode(row) + b"\n" for row in rows)
    elif path.suffix.lower() == ".csv":
        content = _as_csv(rows)
    else:
        raise InputError("the name must end in .csv or .jsonl", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise InputError("this exists, and may hold labels. Choose another name", path) from None


def _to_fill_in(item: Item, judge: Judge) -> dict[str, Any]:
    return {
        **{part: getattr(item.parts, part) for part in map(part_of, judge.sees)},
        "question": asked_of_people(judge),
        **dict.fromkeys(("label", "note")),
        "case": item.case,
        "category": item.category,
        "judge": item.judge,
        "item": item_id(judge, item.parts),
    }


def _as_csv(rows: Sequence[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([list(rows[0]), *(map(to_cell, row.values()) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


def asked_of_people(judge: Judge) -> str:
    """The judge's questions, each with the answers that pass."""
    asked = " ".join(map(_with_passing_answers, judge.questions))
    is_rubric = len(judge.questions) > 1 or judge.questions[0].kind == "levels"
    return f"{asked} In all, {judge.threshold:.0%} passes." if is_rubric else asked


def _with_passing_answers(question: Question) -> str:
    passing = (each.meaning or name for name, each in question.options.items() if each.credit == 1)
    return f"{question.text} (pass: {', '.join(passing)})"
