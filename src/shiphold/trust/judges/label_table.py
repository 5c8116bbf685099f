"""Measures the judges in a table that already holds their answers beside people's labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.importers.labels import Label, LabelRow, read_labels
from shiphold.stats.agreement import mean_absolute_error
from shiphold.trust.judges.consensus import People, Votes, consensus
from shiphold.trust.judges.marks import Answer, Marked
from shiphold.trust.judges.orders import Orders, both_orders
from shiphold.trust.judges.rates import spelt
from shiphold.trust.judges.scales import Kind, Scale, scale_of
from shiphold.trust.judges.standing import Floors
from shiphold.trust.judges.validity import Validity, validity
from shiphold.wording import suggest

_Said = Mapping[str, Label]
"""One judge's label for each item."""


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
    rows = read_labels(path)
    scale = scale_of(_by_people(rows, path), pass_at)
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
        orders=both_orders(marks),
        unjudged={n: gap for n, said in answers.items() if (gap := len(truths) - len(said))},
    )


def _by_people(rows: Sequence[LabelRow], path: Path) -> list[LabelRow]:
    if people := [row for row in rows if row.is_human and row.label is not None]:
        return people
    message = "no person has labelled anything here. Add rows whose labeller is `human:NAME`"
    raise InputError(message, path)


def _categories(rows: Sequence[LabelRow]) -> dict[str, str]:
    known: dict[str, str] = {}
    for row in rows:
        if row.category and known.setdefault(row.item, row.category) != row.category:
            raise row.refuse(
                f"the item `{row.item}` is in the category `{row.category}` here, and in "
                f"`{known[row.item]}` above. Give it one category"
            )
    return known


def _in_categories(
    rows: list[LabelRow], category_of: Mapping[str, str], wanted: Sequence[str], path: Path
) -> list[LabelRow]:
    known = sorted(set(category_of.values()))
    for name in wanted:
        if name not in known:
            raise InputError(f"there is no category `{name}`. {suggest(name, known)}", path)
    return [row for row in rows if not wanted or category_of.get(row.item) in wanted]


def _votes(rows: Sequence[LabelRow]) -> Votes:
    votes = defaultdict(list)
    for row in rows:
        if row.is_human and row.label is not None:
            votes[row.item].append(row.label)
    return votes


def _answers(
    rows: Sequence[LabelRow], truths: Mapping[str, Answer], wanted: Sequence[str], path: Path
) -> dict[str, _Said]:
    said: dict[str, dict[str, Label]] = defaultdict(dict)
    for row in rows:
        if not row.is_human and row.item in truths:
            said[row.name][row.item] = row.label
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
