"""List prices, from the table that ships with genai-prices. Nothing is fetched."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from shiphold.llm.route import Route, is_loopback
from shiphold.llm.wire import TokenCounts

Tariff = Callable[[TokenCounts, Mapping[str, str]], float | None]
"""Dollars for these tokens in this price class, or None when that is not known."""

_CLOSED_MODEL = re.compile(r"(chat)?gpt-\d|o\d(-|$)|claude-|gemini-", re.IGNORECASE)
"""Models that nobody can host themselves, so that any other address is a gateway to the maker."""


class Prices:
    """What models cost at one endpoint. The slow table is loaded only if it could hold a price."""

    def __init__(self, route: Route) -> None:
        public = route.url.scheme == "https" and not is_loopback(route.url)
        self._address = route.label if public else None
        self.tariff = cache(self._look_up)

    def _look_up(self, model: str) -> Tariff | None:
        at_provider = _tariff(model, self._address) if self._address else None
        return at_provider or makers_tariff(model)


@cache
def makers_tariff(model: str) -> Tariff | None:
    """For a model whose price does not depend on who serves it."""
    return _tariff(model, None) if _CLOSED_MODEL.match(model) else None


def _tariff(name: str, address: str | None) -> Tariff | None:
    from genai_prices import Usage
    from genai_prices.data_snapshot import get_snapshot

    try:
        provider, model = get_snapshot().find_provider_model(name, None, None, address)
    except LookupError:
        return None

    def cost(tokens: TokenCounts, price_class: Mapping[str, str]) -> float | None:
        if tokens.input is None or tokens.output is None:
            return None
        usage = Usage(
            input_tokens=tokens.input + (tokens.cached or 0),
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_written,
            cache_write_1h_tokens=tokens.cache_written_1h,
            output_tokens=tokens.output,
        )
        try:
            price = model.calc_price(usage, provider, price_context=price_class)
        except ValueError:  # The counts contradict each other.
            return None
        return float(price.total_price) or None  # The table lists some models with no figures.

    return cost
