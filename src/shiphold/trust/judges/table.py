"""Measures the judges in a table that already holds their answers beside people's labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Literal

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.importers.labels import HUMAN, Label, LabelRow, read_labels
from shiphold.stats.agreement import mean_absolute_error
from shiphold.stats.types import Estimate
from shiphold.trust.judges.consensus import People, Votes, consensus, majority
from shiphold.trust.judges.rates import (
    MOST_OPTIONS,
    PASS_FAIL,
    Answer,
    Marked,
    Sides,
    accuracy,
    spelt,
)
from shiphold.trust.judges.validity import Floors, Validity, validity
from shiphold.wording import clip, suggest

Kind = Literal["verdicts", "choices", "scores"]

_Said = Mapping[str, Label]
"""One judge's label for each item."""


class Scale(Struct, frozen=True):
    """What the labels of a table mean. Those of people decide."""

    kind: Kind
    options: tuple[Answer, ...] = ()
    pass_at: float | None = None
    """The least score that passes, for people and judges alike."""

    @property
    def sides(self) -> Sides:
        if self.kind == "verdicts" or self.pass_at is not None:
            return PASS_FAIL
        return (self.options[0], self.options[1]) if len(self.options) == 2 else None

    def settle(self, votes: Sequence[Answer]) -> Answer | None:
        return median(map(float, votes)) if self.kind == "scores" else majority(votes)

    def answer(self, label: Label) -> Answer | None:
        """None for a label that is not on the scale."""
        if self.kind == "choices":
            return label if label in self.options else None
        if label is None or isinstance(label, str):
            return None
        line = 0.5 if self.kind == "verdicts" else self.pass_at
        return float(label) if line is None else label >= line


class Orders(Struct, frozen=True, kw_only=True):
    """A pairwise judge that saw each pair both ways, as the labellers `NAME/ab` and `NAME/ba`."""

    items: int
    ab: Estimate
    """The accuracy in the first order."""
    ba: Estimate
    same: Estimate
    """The share of items with one choice in both orders."""


class TableCalibration(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/label-table@1"
    file: str
    kind: Kind
    positive: str | None
    """The answer that TPR is about."""
    people: People
    judges: dict[str, Validity]
    """By the labeller's name, without `judge:`."""
    orders: dict[str, Orders]
    unjudged: dict[str, int]
    """For a judge, the items with a person's label for which it has no row at all."""


def calibrate_table(
    path: Path,
    *,
    judges: Sequence[str] = (),
    categories: Sequence[str] = (),
    pass_at: float | None = None,
) -> TableCalibration:
    rows = _read(path)
    scale = _scale_of(_by_people(rows, path), pass_at)
    category_of = _categories(rows)
    rows = _in_categories(rows, category_of, categories, path)
    truths, people = consensus(_votes(rows), scale.settle)
    answers = _answers(rows, truths, judges, path)
    marks = {name: _marks(said, truths, category_of, scale) for name, said in answers.items()}
    measured = {
        name: validity(
            marks[name], people, Floors(), sides=scale.sides, mae=_mae(said, truths, scale)
        )
        for name, said in answers.items()
    }
    return TableCalibration(
        file=path.name,
        kind=scale.kind,
        positive=spelt(scale.sides[0]) if scale.sides else None,
        people=people,
        judges=measured,
        orders=_both_orders(marks),
        unjudged={n: gap for n, said in answers.items() if (gap := len(truths) - len(said))},
    )


def _read(path: Path) -> list[LabelRow]:
    """A row for each item and labeller. A row that repeats an earlier one is left out."""
    rows: dict[tuple[str, str | None, str], LabelRow] = {}
    for row in read_labels(path, ("item", "labeller"), ("category",)):
        if not (item := row["item"]):
            raise row.refuse("`item` is empty. Fill it in on every row")
        if not (row.kind and row.labeller):
            raise row.refuse(
                f'the labeller "{clip(row["labeller"], 60)}" is neither a person nor a judge. '
                "Write it as `human:NAME` or `judge:NAME`"
            )
        if rows.setdefault((item, row.kind, row.labeller), row).label != row.label:
            raise row.refuse(
                f"`{clip(row.labeller, 60)}` gave `{clip(item, 60)}` another label above. "
                "Keep one, or name the labellers apart"
            )
    return list(rows.values())


def _by_people(rows: Sequence[LabelRow], path: Path) -> list[LabelRow]:
    if people := [row for row in rows if row.kind == HUMAN and row.label is not None]:
        return people
    message = "no person has labelled anything here. Add rows whose labeller is `human:NAME`"
    raise InputError(message, path)


def _categories(rows: Sequence[LabelRow]) -> dict[str, str]:
    known: dict[str, str] = {}
    for row in rows:
        if row["category"] and known.setdefault(row["item"], row["category"]) != row["category"]:
            raise row.refuse(
                f"the item `{row['item']}` is in the category `{row['category']}` here, and in "
                f"`{known[row['item']]}` above. Give it one category"
            )
    return known


def _in_categories(
    rows: list[LabelRow], category_of: Mapping[str, str], wanted: Sequence[str], path: Path
) -> list[LabelRow]:
    known = sorted(set(category_of.values()))
    for name in wanted:
        if name not in known:
            raise InputError(f"there is no category `{name}`. {suggest(name, known)}", path)
    return [row for row in rows if not wanted or category_of.get(row["item"]) in wanted]


def _votes(rows: Sequence[LabelRow]) -> Votes:
    votes = defaultdict(list)
    for row in rows:
        if row.kind == HUMAN and row.label is not None:
            votes[row["item"]].append(row.label)
    return votes


def _answers(
    rows: Sequence[LabelRow], truths: Mapping[str, Answer], wanted: Sequence[str], path: Path
) -> dict[str, _Said]:
    said: dict[str, dict[str, Label]] = defaultdict(dict)
    for row in rows:
        if row.kind != HUMAN and row["item"] in truths:
            said[row.labeller][row["item"]] = row.label
    if not said:
        raise InputError(
            "no item has both a person's label and a judge's. Add rows whose labeller is "
            "`judge:NAME`, or name a suite whose judge is to answer",
            path,
        )
    chosen = [name for asked in wanted for name in _named(asked, list(said), path)]
    return {name: said[name] for name in sorted(chosen or said)}


def _named(asked: str, names: Sequence[str], path: Path) -> list[str]:
    """The judge of this name, or those under it, such as its two orders."""
    bare = asked.removeprefix("judge:")
    if found := [name for name in names if name == bare or name.startswith(f"{bare}/")]:
        return found
    raise InputError(f"there is no judge `{asked}`. {suggest(bare, names)}", path)


def _marks(
    said: _Said, truths: Mapping[str, Answer], category_of: Mapping[str, str], scale: Scale
) -> list[Marked]:
    numbers = _numbers(said)
    is_scored = scale.kind == "verdicts" and not set(numbers.values()) <= {0, 1}
    scores = numbers if is_scored else {}
    return [
        Marked(item, truth, scale.answer(label), scores.get(item), category_of.get(item))
        for item, label in sorted(said.items())
        if (truth := scale.answer(truths[item])) is not None
    ]


def _mae(said: _Said, truths: Mapping[str, Answer], scale: Scale) -> float | None:
    scores = _numbers(said) if scale.kind == "scores" else {}
    return mean_absolute_error([(score, float(truths[item])) for item, score in scores.items()])


def _numbers(said: _Said) -> dict[str, float]:
    return {item: float(label) for item, label in said.items() if isinstance(label, bool | float)}


def _scale_of(people: Sequence[LabelRow], pass_at: float | None) -> Scale:
    labels = {row.label for row in people if row.label is not None}
    numbers = {label for label in labels if not isinstance(label, str)}
    if pass_at is not None:
        _refuse_any(people, labels - numbers, "is no score, which --pass-at needs")
        return Scale("scores", pass_at=pass_at)
    if any(type(row.label) is bool for row in people) or numbers in ({0}, {1}, {0, 1}):
        _refuse_any(people, labels - {0, 1}, "is neither a pass nor a fail, as the others are")
        return Scale("verdicts")
    if labels == numbers and (len(labels) > 2 or any(label % 1 for label in numbers)):
        return Scale("scores")
    if len(labels) > MOST_OPTIONS:
        _refuse_any(people, labels - numbers, f"is one of over {MOST_OPTIONS} different choices")
    return Scale("choices", tuple(sorted(labels, key=lambda label: (label != 1, spelt(label)))))


def _refuse_any(people: Sequence[LabelRow], strays: set[Answer], why: str) -> None:
    for row in people:
        if row.label in strays:
            shown = clip(spelt(row.label), 60)
            raise row.refuse(f'the label "{shown}" {why}. Correct it, or leave it empty')


def _both_orders(judges: Mapping[str, Sequence[Marked]]) -> dict[str, Orders]:
    names = [name.removesuffix("/ab") for name in judges if name.endswith("/ab")]
    return {n: _orders(judges[f"{n}/ab"], judges[f"{n}/ba"]) for n in names if f"{n}/ba" in judges}


def _orders(ab: Sequence[Marked], ba: Sequence[Marked]) -> Orders:
    swapped = {mark.item: mark.said for mark in ba}
    shared = [mark for mark in ab if mark.item in swapped]
    return Orders(
        items=len(shared),
        ab=accuracy([(mark.truth, mark.said) for mark in shared]),
        ba=accuracy([(mark.truth, swapped[mark.item]) for mark in shared]),
        same=accuracy([(mark.said, swapped[mark.item]) for mark in shared]),
    )
