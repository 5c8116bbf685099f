"""The judges of a bare table of labels."""

from collections.abc import Iterator, Mapping

from shiphold.render.sheet import Block, Grid, Panel, Row, Sheet, Statement, rate_cell
from shiphold.render.views.validity import among_people, details, rates_grid, sentences
from shiphold.trust.judges.label_table import TableCalibration
from shiphold.trust.judges.orders import OrderRates, Orders
from shiphold.trust.judges.validity import Validity
from shiphold.wording import count, some

_MOST_IN_DETAIL = 3


def sheet(table: TableCalibration) -> Sheet:
    facts = f"{count(table.people.items, 'item')}, {count(len(table.judges), 'judge')}"
    if is_brief := len(table.judges) <= _MOST_IN_DETAIL:
        panels = [Panel(name, [*details(v), *_standing(v)]) for name, v in table.judges.items()]
    else:
        panels = [
            Panel(None, [rates_grid(table.judges, "For one judge in full, add --judge NAME.")])
        ]
    if table.orders:
        panels.append(Panel("Both orders", [_orders(table.orders, by_category=is_brief)]))
    return Sheet(table.file, facts, [*panels, Panel(None, list(_notes(table)))])


def _standing(found: Validity) -> Iterator[Statement]:
    if found.disagreements:
        yield Statement(f"Wrong on these dev items: {some(found.disagreements)}")
    if found.counts:
        yield Statement("These figures clear the default floors.", "CLEARS", "good")
    elif found.confusion:
        yield Statement(sentences(found.shortfalls), "FALLS SHORT", "open")


def _orders(judges: Mapping[str, Orders], *, by_category: bool) -> Grid:
    rows: list[Row] = [("", "items", "accuracy, ab", "accuracy, ba", "same in both")]
    for name, orders in judges.items():
        rows.append(_order_row(name, orders))
        parts = orders.categories if by_category and len(orders.categories) > 1 else {}
        rows += [_order_row(f"  {category}", rates) for category, rates in parts.items()]
    return Grid(rows)


def _order_row(name: str, rates: OrderRates) -> Row:
    return (name, f"{rates.items:,}", *map(rate_cell, (rates.ab, rates.ba, rates.same)))


def _notes(table: TableCalibration) -> Iterator[Block]:
    yield from among_people(table.people)
    if table.kind == "choices" and table.positive:
        yield Statement(f"The labels are choices. TPR is about `{table.positive}`.")
    if table.kind == "scores" and not table.positive:
        yield Statement("The labels are scores. For TPR and TNR, add --pass-at SCORE.")
    if gaps := [f"{name} ({items:,})" for name, items in table.unjudged.items()]:
        yield Statement(f"Items for which a judge has no row are left out: {some(gaps, 3)}.")
