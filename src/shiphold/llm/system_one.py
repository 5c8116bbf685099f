"""The System One wire, on which a model answers typed questions about a state.

Those go in a query's `params`. The text of the answer is the whole body, for a judge to read.
"""

import msgspec
from msgspec import Struct

from shiphold.exchange import Amount
from shiphold.llm.openai_usage import ResponsesUsage
from shiphold.llm.wire import Answer, Dialect, Wire


class _Usage(ResponsesUsage):
    cost: Amount | None = None


class _Body(Struct):
    model: str | None = None
    usage: _Usage | None = None


def _read(body: bytes) -> Answer:
    read = msgspec.json.decode(body, type=_Body)
    usage = read.usage or _Usage()
    return Answer(text=body.decode(), model=read.model, tokens=usage.counts(), cost_usd=usage.cost)


def wire_at(url: str) -> Wire:
    """Its makers give the address with and without `/v1`, and in full."""
    last_step = url.partition("?")[0].rstrip("/").rpartition("/")[2]
    rest = {"systemone": "", "v1": "/systemone"}.get(last_step, "/v1/systemone")
    return Wire(Dialect(rest), lambda query: {"model": query.model}, _read)
