"""From the endings of simulated gates to calls, dollars and minutes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiphold.planning.endings import End, Endings
from shiphold.planning.margin import HOLDS
from shiphold.planning.model import Amount, Ceiling, Forecast
from shiphold.planning.shape import Shape
from shiphold.stats.types import Counts, Floats


@dataclass(frozen=True)
class Clock:
    """How long calls take. A batch of them starts only when the one before it has ended."""

    seconds: Sequence[Floats]
    """For each variant, how long its earlier calls took."""
    concurrency: int
    calls_per_minute: float | None

    def minutes(self, ended: Endings, shape: Shape) -> Floats:
        batches = np.maximum(1, ended.rounds - shape.repeats.min + 1)
        rounds = self._batches(batches, ended.calls - ended.rerun_calls)
        return np.asarray(rounds + self._batches(ended.rerun_waves, ended.rerun_calls)) / 60

    def _batches(self, batches: Counts, calls: Counts) -> Floats:
        """Each batch keeps the workers busy, or the rate limit, then awaits its slowest call."""
        size = np.maximum(1, calls / np.maximum(batches, 1))
        mean = np.mean([each.mean() for each in self.seconds])
        start_of_last = (np.ceil(size / self.concurrency) - 1) * mean
        in_flight = np.minimum(size, self.concurrency)
        if self.calls_per_minute:
            start_of_last = np.maximum(start_of_last, (size - 1) * 60 / self.calls_per_minute)
            in_flight = np.minimum(in_flight, max(1, mean * self.calls_per_minute / 60))
        slowest = np.quantile(np.concatenate(self.seconds), in_flight / (in_flight + 1))
        return np.asarray(batches * (start_of_last + np.maximum(mean, slowest)))


@dataclass(frozen=True)
class Tariff:
    """What a call takes. Either may be unknown."""

    price: float | None
    clock: Clock | None = None

    def forecast(self, ended: Endings, shape: Shape, drop: float = 0.0) -> Forecast:
        return Forecast(
            drop=drop,
            margin=shape.rules.max_pass_drop,
            ship=ended.chance(End.SHIP),
            hold=ended.chance(End.HOLD),
            block=ended.chance(End.BLOCK),
            rounds=_amount(ended.rounds),
            agent_calls=_amount(ended.calls),
            cost_usd=None if self.price is None else _amount(ended.calls * self.price),
            minutes=_amount(self.clock.minutes(ended, shape)) if self.clock else None,
        )

    def ceiling(self, unbounded: Endings) -> Ceiling | None:
        """The ceiling within which all but a few of these gates are decided."""
        if unbounded.chance(End.HOLD) > HOLDS:
            return None
        rounds, calls = (
            int(np.quantile(each, 1 - HOLDS, method="higher"))
            for each in (unbounded.rounds, unbounded.calls)
        )
        return Ceiling(rounds, calls, None if self.price is None else calls * self.price)


def _amount(values: Counts | Floats) -> Amount:
    return Amount(*np.quantile(values, [0.5, 0.9], method="inverted_cdf").tolist())
