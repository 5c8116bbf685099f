"""Keeps measurements in a bounded buffer until the receiver has taken or refused them."""

import math
import time
from collections import deque
from threading import Lock

from shiphold.client.otlp import BATCH, LARGEST, LONGEST_NAME, Collector, Point
from shiphold.errors import ShipholdError


class Recorder:
    def __init__(self, rollout: str, url: str, token: str, capacity: int) -> None:
        self._collector = Collector(url, token or "")
        self._rollout, self._capacity = rollout, capacity
        self.start_afresh()

    def start_afresh(self) -> None:
        """Also after a fork, where the parent sends what was recorded before."""
        self.dropped, self.pause = 0, 0.0
        self._points: deque[Point] = deque()
        self._batch: list[Point] = []
        self._sending = Lock()

    def add(self, metric: str, variant: str, unit: str, value: float) -> None:
        """Raises on a point that the receiver would refuse."""
        point = Point(metric, self._rollout, variant, unit, float(value), time.time_ns())
        if not all(0 < len(name.encode()) <= LONGEST_NAME for name in (metric, unit)):
            raise ValueError(f"a metric or a unit takes 1 to {LONGEST_NAME} bytes")
        if variant not in ("baseline", "candidate"):
            raise ValueError("the variant is not one that `assign` gives")
        if not abs(point.value) <= LARGEST:
            raise ValueError(f"{metric} is NaN, infinite or too large")
        if len(self._points) >= self._capacity:
            raise ValueError("the buffer is full")
        self._points.append(point)

    def send(self) -> None:
        with self._sending:
            for _ in range(bool(self._batch) + math.ceil(len(self._points) / BATCH)):
                size = min(BATCH, len(self._points))
                self._batch = self._batch or [self._points.popleft() for _ in range(size)]
                failure = self._collector.send(self._batch)
                self.pause = failure.pause if failure else 0
                if not failure or failure.rejected:
                    self._batch = []
                if failure:
                    self.dropped += failure.rejected
                    raise ShipholdError(failure.message)
