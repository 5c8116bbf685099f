"""Caps on a run's calls and cost, counted over all its resumes. Judges and simulators cost too."""

import asyncio
from collections import Counter

import numpy as np

from shiphold.exchange import UNFINISHED, Outcome
from shiphold.judges.purse import NO_PRICE
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Caps, Stop
from shiphold.records.marks import Mark
from shiphold.records.overhead import Meter
from shiphold.records.rows import Rows
from shiphold.records.table import Table
from shiphold.stats.types import Flags
from shiphold.wording import dollars

_ROUNDING = 1e-9
_NO_SIMULATOR_PRICE = (
    "`max_cost_usd` is set, but the simulator's cost is unknown. Give it a `price`"
)


class Budget:
    """Admits an attempt only if it and those in flight are expected to stay within the caps."""

    def __init__(self, caps: Caps, table: Table, lost: int) -> None:
        made = {name: column.made for name, column in table.variants.items()}
        known = {name: rows["cost_usd"][_is_priced(rows)] for name, rows in made.items()}
        self.lost = lost
        """Attempts that went with their worker. Each counts as a call at the mean price."""
        self.calls = self._admitted = sum(map(len, made.values())) + lost
        self.spent = sum(float(costs.sum()) for costs in known.values())
        self.priced = sum(map(len, known.values()))
        self._caps = caps
        self._cut_off = sum(
            int((rows["mark"][~_is_priced(rows)] == Mark.UNFINISHED).sum())
            for rows in made.values()
        )
        """Attempts that crashed or timed out with no bill. They count at the mean price too."""
        self._overhead = table.overhead()
        extra = self._overhead_usd / max(1, self.priced)
        self._dearest = {name: float(x.max()) + extra for name, x in known.items() if len(x)}
        self._in_flight: Counter[str] = Counter()
        self._ended = asyncio.Event()
        self._queue = asyncio.Lock()
        self.is_capped = caps != Caps()

    def refuses(self, calls: int, price: float | None = None) -> Stop | None:
        """The cap that this many more calls would break, at this price or else the mean one."""
        cost = calls * (self._mean if price is None else price)
        most_calls, most_cost = self._caps.max_agent_calls, self._caps.max_cost_usd
        if most_calls is not None and self._admitted + calls > most_calls:
            return Stop("max_agent_calls", f"stopped to stay within {most_calls:,} agent calls")
        if most_cost is not None and self._total_with(cost) > most_cost:
            return Stop("max_cost_usd", f"stopped to stay within {dollars(most_cost)}")
        return None

    async def admit(self, variant: str) -> Stop | None:
        """Wait for room for one attempt and take it, or return the cap that leaves none."""
        async with self._queue:  # or later attempts would spend the cap before one that waits
            while self._must_wait(variant):
                self._ended.clear()
                await self._ended.wait()
        if (stop := self.refuses(1, self._dearest.get(variant))) is None:
            self._admitted += 1
            self._in_flight[variant] += 1
        return stop

    def release(self, variant: str) -> None:
        """Give back the room of an attempt that has ended, or that will not be made after all."""
        self._in_flight[variant] -= 1
        self._ended.set()

    def write_off(self, variant: str, *, was_sent: bool) -> None:
        """Count an admitted attempt that left no record."""
        self.lost += was_sent
        self.calls -= not was_sent
        if self.is_capped:
            self.release(variant)

    def settle(self, attempt: Attempt) -> Stop | None:
        """Count an admitted attempt's cost. A cap cannot hold on an agent that reports none."""
        name, cost = attempt.variant, attempt.cost_usd
        if cost is not None:
            self.spent += cost
            self.priced += 1
        if not self.is_capped:
            return None
        self.release(name)
        before = self._overhead_usd
        self._overhead.add(attempt)
        if cost is not None:
            whole = cost + self._overhead_usd - before
            self._dearest[name] = max(whole, self._dearest.get(name, 0.0))
        elif attempt.outcome is Outcome.OK and self._caps.max_cost_usd is not None:
            message = f"`max_cost_usd` is set, but {name} reports no cost in `usage.cost_usd`"
            return Stop("cost_not_reported", message)
        elif attempt.outcome in UNFINISHED:
            self._cut_off += 1
        return None if self._caps.max_cost_usd is None else self._unpriced_overhead(attempt)

    @property
    def left(self) -> float | None:
        """The dollars that the cap still allows."""
        cap = self._caps.max_cost_usd
        return None if cap is None else cap - self._total_with(0.0)

    def _unpriced_overhead(self, attempt: Attempt) -> Stop | None:
        for name, judged in (attempt.judged or {}).items():
            if judged.cost_usd is None and not self._overhead.judges[name].priced_usd:
                return Stop("cost_not_reported", f"{name}: {NO_PRICE}")
        is_unpriced = attempt.simulator_calls and attempt.simulator_cost_usd is None
        if is_unpriced and not self._overhead.simulator.priced_usd:
            return Stop("cost_not_reported", _NO_SIMULATOR_PRICE)
        return None

    @property
    def _overhead_usd(self) -> float:
        return sum(meter.priced_usd + _presumed(meter) for meter in self._overhead.meters)

    @property
    def _mean(self) -> float:
        return (self.spent + self._overhead_usd) / max(1, self.priced)

    def _total_with(self, more: float) -> float:
        presumed = (self._cut_off + self.lost) * self._mean
        return self.spent + self._overhead_usd + presumed + more - _ROUNDING

    def _must_wait(self, variant: str) -> bool:
        """Near the cap, or until a variant's price is known, attempts go one at a time."""
        if self._caps.max_cost_usd is None or not self._in_flight.total():
            return False
        flying = +self._in_flight + Counter([variant])
        if not flying.keys() <= self._dearest.keys():
            return True
        reserved = sum(self._dearest[name] * n for name, n in flying.items())
        return self._total_with(reserved) > self._caps.max_cost_usd


def _is_priced(rows: Rows) -> Flags:
    return np.asarray(~np.isnan(rows["cost_usd"]))


def _presumed(meter: Meter) -> float:
    """Calls of unknown cost, such as those that timed out, count as the mean call."""
    return meter.unpriced_calls * meter.priced_usd / max(1, meter.calls - meter.unpriced_calls)
