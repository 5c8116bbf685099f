"""Asks a judge or a simulator until its reply can be read, within limits, and counts the cost."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from shiphold.exchange import UNMEASURED, Outcome, Reply, failed
from shiphold.judges.purse import Purse
from shiphold.llm.pace import Pace, backoff
from shiphold.llm.wire import Weighed
from shiphold.sandbox.watchdog import TimedOut, Watchdog
from shiphold.suite.schema.judge import Price

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_LASTING = (Outcome.AUTH_ERROR, Outcome.MODEL_DISABLED, Outcome.BUDGET_EXCEEDED)
"""Failures that another try would only repeat."""
_BAD_REQUESTS = ("HTTP 400", "HTTP 413", "HTTP 422")


class Source(Protocol[T_co]):
    """A judge's backend, or a simulator."""

    price: Price | None

    async def ask(self, request: Any) -> Reply: ...

    def read(self, output: Any) -> T_co:
        """Raises ValueError, saying what is wrong, for anything but a whole answer."""


class Limits(Struct, frozen=True):
    """The pace and the slots are shared by all that call one endpoint."""

    pace: Pace
    slots: asyncio.Semaphore
    purse: Purse
    timeout: float
    max_tries: int


class Tries(Struct, Generic[T]):
    """What has come of asking so far."""

    ruling: T | None = None
    outcome: Outcome = Outcome.OK
    """That of the latest call."""
    is_outage: bool = False
    """Whether the latest call failed for a reason that is not in its request."""
    error: str | None = None
    model: str | None = None
    calls: int = 0
    cost_usd: float | None = 0.0


async def ask_until_read(
    source: Source[T], request: Any, limits: Limits, watchdog: Watchdog | None
) -> Tries[T]:
    """The caller holds one of the slots."""
    tries: Tries[T] = Tries()
    while True:
        await limits.pace.wait()
        reply = await _within(limits.timeout, source.ask(request), watchdog)
        if reply.retry_after or reply.outcome is Outcome.RATE_LIMITED:
            limits.pace.pause(reply.retry_after or backoff(tries.calls + 1))
        _note(tries, reply, source)
        if tries.ruling or reply.outcome in _LASTING or tries.calls >= limits.max_tries:
            return tries
        if reply.outcome in UNMEASURED:
            await asyncio.sleep(backoff(tries.calls))


async def _within(
    seconds: float, call: Coroutine[Any, Any, Reply], watchdog: Watchdog | None
) -> Reply:
    try:
        if watchdog is None:
            return await asyncio.wait_for(call, seconds)
        return await watchdog.within(seconds, call)
    except (TimedOut, TimeoutError):
        return failed(Outcome.TIMEOUT, f"no answer within {seconds:g} s")


def _note(tries: Tries[T], reply: Reply, source: Source[T]) -> None:
    cost, before = cost_of(reply, source.price), tries.cost_usd
    tries.calls += 1
    tries.outcome = reply.outcome
    tries.is_outage = reply.outcome in UNMEASURED and not str(reply.error).startswith(_BAD_REQUESTS)
    tries.cost_usd = None if cost is None or before is None else before + cost
    tries.model = reply.model_ids[0] if reply.model_ids else None
    if reply.outcome is not Outcome.OK:
        tries.error = f"{reply.outcome}: {reply.error}"
        return
    try:
        tries.ruling, tries.error = source.read(reply.output), None
    except ValueError as error:
        said = reply.output.text if isinstance(reply.output, Weighed) else reply.output
        tries.error = f"its reply was refused, as {error}. It replied: {said}"


def cost_of(reply: Reply, price: Price | None) -> float | None:
    usage = reply.usage
    if price == Price(0, 0) or (usage is None and reply.outcome in UNMEASURED):
        return 0.0  # a call that was turned away is not billed
    if usage is None:
        return None
    if price is None or usage.tokens_input is None or usage.tokens_output is None:
        return usage.cost_usd
    read = usage.tokens_input + (usage.tokens_cached or 0)
    return (read * price.input + usage.tokens_output * price.output) / 1e6
