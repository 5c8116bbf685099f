"""From the tokens that a CLI counted for each model to the usage of a call."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct, convert
from msgspec.structs import astuple

from shiphold.exchange import Amount, Tokens, Usage
from shiphold.llm.prices import Prices
from shiphold.llm.wire import TokenCounts

_ORDINARY_REQUEST = 100_000
"""Input tokens that are below every surcharge for a long context."""


class Bill(Struct, frozen=True, kw_only=True):
    """Many requests to one model, in the buckets of `TokenCounts`. It refuses odd figures."""

    names: Sequence[str] = ()
    """What the model may be called in a price list. With none, it is the one asked for."""
    input: int
    cached: int
    output: int
    cache_written: int = 0
    cache_written_1h: int = 0
    cost_usd: float | None = None
    """Only if the CLI knew the price."""

    def __post_init__(self) -> None:
        convert([getattr(self, name) for name in TokenCounts.__struct_fields__], list[Tokens])
        convert(self.cost_usd, Amount | None)


def usage_of(bills: Sequence[Bill], asked_for: str | None, prices: Prices) -> Usage:
    costs = [_cost(bill, asked_for, prices) for bill in bills]
    return Usage(
        sum(bill.input for bill in bills),
        sum(bill.cached for bill in bills),
        sum(bill.output for bill in bills),
        None if None in costs else sum(filter(None, costs), 0.0),
    )


def since(earlier: Usage, total: Usage) -> Usage:
    pairs = zip(astuple(earlier), astuple(total), strict=True)
    return Usage(*(None if a is None or b is None or b < a else b - a for a, b in pairs))


def _cost(bill: Bill, asked_for: str | None, prices: Prices) -> float | None:
    if bill.cost_usd is not None:
        return bill.cost_usd
    tariffs = map(prices.tariff, bill.names or filter(None, [asked_for]))
    if (tariff := next(filter(None, tariffs), None)) is None:
        return None
    # Priced as one request, a long session would pay for a context that it never had.
    parts = ceil((bill.input + bill.cached) / _ORDINARY_REQUEST) or 1
    part = {name: getattr(bill, name) // parts for name in TokenCounts.__struct_fields__}
    cost = tariff(TokenCounts(**part), {})
    return cost and cost * parts
