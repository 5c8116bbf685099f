"""Tokens in disjoint buckets, and what they cost."""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import mul
from typing import Any

from shiphold.exchange import Usage
from shiphold.importers.traces.scalars import first, mapping, whole
from shiphold.llm.prices import makers_tariff
from shiphold.llm.wire import TokenCounts

_TIER = 1000
"""Prices step up with the size of the prompt, at multiples of this."""
_DETAILS = ("input_token_details", "input_tokens_details", "prompt_tokens_details")


def split_tokens(
    prompt: Any, output: Any, cached: Any = None, written: Any = None, total: Any = None
) -> TokenCounts | None:
    """From a count of the prompt that includes the cache, unless it is too small to."""
    prompt, output, cached, written, total = map(whole, (prompt, output, cached, written, total))
    if not (prompt or output or cached):  # Exports write 0 for what they did not count.
        return None
    if prompt is not None:
        in_cache = (cached or 0) + (written or 0)
        prompt += in_cache if prompt < in_cache else 0
        if total and not in_cache:  # Some providers count reasoning only in the total.
            output = max(output or 0, total - prompt)
        prompt -= cached or 0
    return TokenCounts(input=prompt, cached=cached, output=output, cache_written=written)


def tokens_in(usage: Any) -> TokenCounts | None:
    """From the `usage` of a response of OpenAI or Anthropic, or LangChain's `usage_metadata`."""
    if not (usage := mapping(usage)):
        return None
    prompt = whole(first(usage, "input_tokens", "prompt_tokens"))
    output = first(usage, "output_tokens", "completion_tokens")
    details = mapping(first(usage, *_DETAILS, "prompt_token_details"))
    cached = first(details, "cached_tokens", "cache_read")
    written = first(details, "cache_write_tokens", "cache_creation")
    if not details:
        cached = whole(usage.get("cache_read_input_tokens"))
        written = whole(usage.get("cache_creation_input_tokens"))
        if prompt is not None and "input_tokens" in usage:
            prompt += (cached or 0) + (written or 0)
    return split_tokens(prompt, output, cached, written, usage.get("total_tokens"))


def list_price(model: str | None, tokens: TokenCounts | None) -> float | None:
    if not (model and tokens) or tokens.input is None or tokens.output is None:
        return None
    cached, written = tokens.cached or 0, tokens.cache_written or 0
    tier = max(1, math.ceil((tokens.input + cached) / _TIER)) * _TIER
    rates = _rates(model.rpartition("/")[2], tier)
    counts = (tokens.input - written, cached, written, tokens.output)
    return sum(map(mul, counts, rates)) if rates else None


@lru_cache(maxsize=4096)
def _rates(model: str, prompt: int) -> tuple[float, ...] | None:
    """Dollars for a fresh, a cached, a written and an output token, after a prompt of this size.

    Asking the price table about every call would take a third of an import's time.
    """
    if not (tariff := makers_tariff(model)):
        return None
    fresh = tariff(TokenCounts(input=prompt, cached=0, output=0), {})
    cached = tariff(TokenCounts(input=0, cached=prompt, output=0), {})
    written = tariff(TokenCounts(input=prompt, cached=0, output=0, cache_written=prompt), {})
    answered = tariff(TokenCounts(input=prompt, cached=0, output=prompt), {})
    if not (fresh and written and answered):
        return None
    return tuple(cost / prompt for cost in (fresh, cached or 0, written, answered - fresh))


def known_sum(parts: Sequence[Any]) -> Any:
    """The sum, unless a part is unknown."""
    return None if not parts or None in parts else sum(parts)


def usage_of(counts: Sequence[TokenCounts], cost: float | None) -> Usage:
    """A call that says nothing of a cache has all of its prompt in `tokens_input`."""
    return Usage(
        tokens_input=known_sum([each.input for each in counts]),
        tokens_cached=known_sum([each.cached for each in counts if each.cached is not None]),
        tokens_output=known_sum([each.output for each in counts]),
        cost_usd=cost,
    )
