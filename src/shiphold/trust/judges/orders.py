"""A pairwise judge that saw each pair in both orders, as the labellers `NAME/ab` and `NAME/ba`."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from shiphold.stats.types import Estimate
from shiphold.trust.judges.marks import Marked
from shiphold.trust.judges.rates import accuracy, by_category


class OrderRates(Struct, frozen=True, kw_only=True):
    items: int
    ab: Estimate
    """The accuracy in the first order."""
    ba: Estimate
    same: Estimate
    """The share of items with one choice in both orders."""


class Orders(OrderRates, frozen=True, kw_only=True):
    categories: dict[str, OrderRates]


def both_orders(judges: Mapping[str, Sequence[Marked]]) -> dict[str, Orders]:
    names = [name.removesuffix("/ab") for name in judges if name.endswith("/ab")]
    return {n: _orders(judges[f"{n}/ab"], judges[f"{n}/ba"]) for n in names if f"{n}/ba" in judges}


def _orders(ab: Sequence[Marked], ba: Sequence[Marked]) -> Orders:
    swapped = {mark.item: mark for mark in ba}
    shared = [mark for mark in ab if mark.item in swapped]
    categories = {name: _rates(part, swapped) for name, part in by_category(shared).items()}
    return Orders(**asdict(_rates(shared, swapped)), categories=categories)


def _rates(ab: Sequence[Marked], swapped: Mapping[str, Marked]) -> OrderRates:
    return OrderRates(
        items=len(ab),
        ab=accuracy([(mark.truth, mark.said) for mark in ab]),
        ba=accuracy([(mark.truth, swapped[mark.item].said) for mark in ab]),
        same=accuracy([(mark.said, swapped[mark.item].said) for mark in ab]),
    )
