"""A cap on what judges may spend where no run's budget counts it."""

import asyncio
from collections.abc import Awaitable, Callable

from shiphold.judges.judgement import Judgement

NO_PRICE = (
    "`max_cost_usd` is set, but the judge's cost is unknown. Give its backend a `price`, "
    "or have your own code reply with `cost_usd`"
)
_SPENT = "it was not asked, to stay within `max_cost_usd`. Raise that"
_ROUNDING = 1e-9


class Purse:
    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self._spent = 0.0
        self._dearest: float | None = None
        self._is_blind = False
        self._in_flight = 0
        self._ended = asyncio.Event()

    async def pay_for(self, ask: Callable[[], Awaitable[Judgement]]) -> Judgement:
        """Near the cap, and until a price is known, judgements go one at a time."""
        if (cap := self.cap) is None:
            return await ask()
        while self._in_flight and (self._dearest is None or not self._has_room(cap)):
            self._ended.clear()
            await self._ended.wait()
        if self._is_blind or not self._has_room(cap):
            return Judgement(error=NO_PRICE if self._is_blind else _SPENT)
        self._in_flight += 1
        try:
            return self._settle(await ask())
        finally:
            self._in_flight -= 1
            self._ended.set()

    def _has_room(self, cap: float) -> bool:
        return self._spent + (self._in_flight + 1) * (self._dearest or 0.0) <= cap + _ROUNDING

    def _settle(self, judgement: Judgement) -> Judgement:
        if (cost := judgement.spent_usd) is None:  # a call that timed out was billing meanwhile
            self._is_blind |= not self._dearest
            cost = self._dearest or 0.0
        self._spent += cost
        if cost or judgement.error is None:
            self._dearest = max(cost, self._dearest or 0.0)
        return judgement
