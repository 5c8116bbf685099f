"""Running figures of any number of traces, in a few bytes for each."""

import math
from array import array

import numpy as np
from msgspec import Struct

from shiphold.records.traffic.trace import Trace
from shiphold.stats.rates import student_95, wilson
from shiphold.stats.types import Z_95, Estimate


class Mean(Struct, frozen=True):
    n: int
    """The traces for which it is known."""
    total: float | None
    mean: Estimate


class Quantiles(Struct, frozen=True):
    n: int
    p50: Estimate
    p90: Estimate
    p99: Estimate


class Figures(Struct, frozen=True, kw_only=True):
    traces: int
    share: Estimate
    errors: int | None
    """None when the export has no place for them."""
    error_rate: Estimate
    cost_usd: Mean
    latency_ms: Quantiles
    first_reply_ms: Quantiles


class Moments:
    def __init__(self) -> None:
        self._n, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, value: float | None) -> None:
        if value is not None:
            self._n += 1
            self._sum += value
            self._squares += value * value

    def mean(self) -> Mean:
        if self._n < 2:
            only = self._sum if self._n else None
            return Mean(self._n, only, Estimate(only))
        mean, freedom = self._sum / self._n, self._n - 1
        error = math.sqrt(max(0.0, self._squares - self._sum * mean) / freedom / self._n)
        half = student_95(freedom) * error
        return Mean(self._n, self._sum, Estimate(mean, mean - half, mean + half))


class Tally:
    def __init__(self) -> None:
        self.traces = self._errors = 0
        self._records_errors = False
        self._cost = Moments()
        self._latencies, self._first_replies = array("f"), array("f")

    def add(self, trace: Trace) -> None:
        self.traces += 1
        self._errors += trace.error is not None
        self._records_errors |= trace.records_errors
        self._cost.add(trace.usage.cost_usd)
        if trace.latency_ms is not None:
            self._latencies.append(trace.latency_ms)
        if trace.first_reply_ms is not None:
            self._first_replies.append(trace.first_reply_ms)

    def figures(self, whole: "Tally") -> Figures:
        """As a part of `whole`. One row with an error shows that the others would have theirs."""
        known = whole._records_errors
        return Figures(
            traces=self.traces,
            share=rate(self.traces, whole.traces),
            errors=self._errors if known else None,
            error_rate=rate(self._errors, self.traces if known else 0),
            cost_usd=self._cost.mean(),
            latency_ms=_quantiles(self._latencies),
            first_reply_ms=_quantiles(self._first_replies),
        )


def rate(hits: int, n: int) -> Estimate:
    return wilson(hits / n, n) if n else Estimate()


def _quantiles(times: "array[float]") -> Quantiles:
    np.frombuffer(times, dtype=np.float32).sort()  # in place
    return Quantiles(len(times), *(_quantile(times, level) for level in (0.5, 0.9, 0.99)))


def _quantile(ordered: "array[float]", level: float) -> Estimate:
    """The interval runs between two ranks, so it assumes no shape. Few values give it no end."""

    def at(rank: int) -> float | None:
        return round(ordered[rank - 1], 3) if 1 <= rank <= len(ordered) else None

    centre = len(ordered) * level
    half = Z_95 * math.sqrt(centre * (1 - level))
    low, high = math.floor(centre - half + 0.5), math.ceil(centre + half + 0.5)
    return Estimate(at(math.ceil(centre)), at(low), at(high))
