"""The pieces that every result about a judge's worth is made of."""

from collections.abc import Iterator, Mapping

from shiphold.render.sheet import (
    UNKNOWN,
    Block,
    Grid,
    Row,
    Statement,
    number_cell,
    rate_cell,
)
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.rates import Rates
from shiphold.trust.judges.validity import Validity
from shiphold.wording import count


def rates_grid(rates: Mapping[str, Rates], caption: str | None = None) -> Grid:
    header = ("", "labels", "TPR", "TNR", "κ", "accuracy", "errors")
    return filled([header, *(_row(name, each) for name, each in rates.items())], caption)


def filled(rows: list[Row], caption: str | None = None) -> Grid:
    """A grid without the columns that say nothing."""
    kept = [column for column in zip(*rows, strict=True) if set(column[1:]) - {"", UNKNOWN}]
    return Grid(list(zip(*kept, strict=True)), caption)


def _row(name: str, rates: Rates) -> Row:
    return (
        name,
        f"{rates.labels:,}",
        rate_cell(rates.tpr),
        rate_cell(rates.tnr),
        number_cell(rates.kappa, ".3f"),
        rate_cell(rates.accuracy) if rates.accuracy else "",
        f"{rates.errors:,}" if rates.errors else "",
    )


def details(found: Validity) -> Iterator[Block]:
    parts = {"all": found, "dev": found.dev, "holdout": found.holdout}
    parts |= {f"category {name}": rates for name, rates in found.categories.items()}
    yield rates_grid(parts, "An error of the judge counts as wrong." if found.errors else None)
    yield _confusion(found)
    if figures := list(_figures(found)):
        yield Statement(", ".join(figures))


def _confusion(found: Validity) -> Grid:
    matrix = found.matrix or {}
    if not matrix and (c := found.confusion):
        matrix = {
            "pass": {"pass": c.pass_pass, "fail": c.pass_fail},
            "fail": {"pass": c.fail_pass, "fail": c.fail_fail},
        }
    answers = list(dict.fromkeys([*matrix, *(said for row in matrix.values() for said in row)]))
    rows = [
        (f"people: {truth}", *(f"{row.get(said, 0):,}" for said in answers))
        for truth, row in matrix.items()
    ]
    return Grid([("", *(f"judge: {said}" for said in answers)), *rows])


def _figures(found: Validity) -> Iterator[str]:
    if found.threshold is not None:
        yield f"Threshold {found.threshold:.3g} (the dev rates are from five folds)"
    for name, value in (("ECE", found.ece), ("Brier", found.brier), ("MAE", found.mae)):
        if value is not None:
            yield f"{name} {value:.3f}"


def among_people(people: People) -> Iterator[Statement]:
    if people.shared:
        yield Statement(
            f"Several people labelled {count(people.shared, 'item')}, and were unanimous on "
            f"{rate_cell(people.unanimous)}. Left out for want of a majority: {people.disputed:,}."
        )


def sentences(shortfalls: tuple[str, ...]) -> str:
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in shortfalls)
