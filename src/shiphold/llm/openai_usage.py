"""Token counts on the two OpenAI wires, which differ only in their names."""

from msgspec import Struct

from shiphold.exchange import Tokens
from shiphold.llm.wire import TokenCounts


class _InputDetails(Struct):
    cached_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None


class ResponsesUsage(Struct):
    input_tokens: Tokens | None = None
    input_tokens_details: _InputDetails | None = None
    output_tokens: Tokens | None = None
    total_tokens: Tokens | None = None

    def counts(self) -> TokenCounts:
        details = self.input_tokens_details or _InputDetails()
        sent, cached = self.input_tokens, details.cached_tokens
        return TokenCounts(
            input=None if sent is None else max(0, sent - (cached or 0)),
            cached=cached,
            output=self._generated(),
            cache_written=details.cache_write_tokens,
        )

    def _generated(self) -> int | None:
        # OpenAI counts reasoning as output. xAI and Gemini count it only in the total.
        if self.output_tokens is None or self.input_tokens is None or self.total_tokens is None:
            return self.output_tokens
        return max(self.output_tokens, self.total_tokens - self.input_tokens)


class ChatUsage(
    ResponsesUsage,
    rename={
        "input_tokens": "prompt_tokens",
        "input_tokens_details": "prompt_tokens_details",
        "output_tokens": "completion_tokens",
    },
):
    input_tokens: Tokens | None = None
    input_tokens_details: _InputDetails | None = None
    output_tokens: Tokens | None = None
