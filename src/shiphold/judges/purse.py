"""A cap on what judges, or a shadow replay, may spend where no run's budget counts it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

NO_PRICE = (
    "`max_cost_usd` is set, but the judge's cost is unknown. Give its backend a `price`, "
    "or have your own code reply with `cost_usd`"
)
_ROUNDING = 1e-9


class Purse:
    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self._spent = 0.0
        self._dearest: float | None = None
        self.is_blind = False
        """Whether a cost was unknown before any was known, so that the cap cannot be kept."""
        self._in_flight = 0
        self._ended = asyncio.Event()

    @asynccontextmanager
    async def admitting(self) -> AsyncIterator[bool]:
        """Whether there is room. Near the cap, and until a price is known, one goes at a time."""
        while self._must_wait():
            self._ended.clear()
            await self._ended.wait()
        is_admitted = self.cap is None or (not self.is_blind and self._has_room(self.cap))
        self._in_flight += is_admitted
        try:
            yield is_admitted
        finally:
            self._in_flight -= is_admitted
            self._ended.set()

    def settle(self, cost: float | None, *, is_answered: bool) -> None:
        if self.cap is None:
            return
        if cost is None:  # a call that timed out was billing meanwhile
            self.is_blind |= not self._dearest
            cost = self._dearest or 0.0
        self._spent += cost
        if cost or is_answered:
            self._dearest = max(cost, self._dearest or 0.0)

    def _must_wait(self) -> bool:
        if self.cap is None or not self._in_flight:
            return False
        return self._dearest is None or not self._has_room(self.cap)

    def _has_room(self, cap: float) -> bool:
        return self._spent + (self._in_flight + 1) * (self._dearest or 0.0) <= cap + _ROUNDING
