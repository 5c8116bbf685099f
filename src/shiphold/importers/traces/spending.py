"""Tokens in disjoint buckets, and what they cost."""

from collections.abc import Sequence
from typing import Any

from shiphold.exchange import Usage
from shiphold.importers.traces.scalars import first, mapping, whole
from shiphold.llm.prices import makers_tariff
from shiphold.llm.wire import TokenCounts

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
    tariff = makers_tariff(model.rpartition("/")[2]) if model and tokens else None
    return tariff(tokens, {}) if tariff and tokens else None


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
