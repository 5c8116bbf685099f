"""Keeps measurements in a bounded buffer, and sends them as OTLP gauge points in JSON."""

import json
import math
import re
import time
from collections import defaultdict, deque
from threading import Lock
from typing import NamedTuple

from shiphold.client.web import Address
from shiphold.errors import InputError, ShipholdError

_BATCH, _LONGEST_NAME, _LARGEST = 2_000, 256, 1e100
_ATTRIBUTES = ("shiphold.experiment", "shiphold.variant", "shiphold.unit")
_NEVER_ACCEPTED = (400, 413)


class _Point(NamedTuple):
    metric: str
    variant: str
    unit: str
    value: float
    nanoseconds: int


class Recorder:
    def __init__(self, rollout: str, url: str, token: str, capacity: int) -> None:
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise InputError("token must be the gateway's bearer token")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._address = Address(url, headers)
        self._rollout, self._capacity = rollout, capacity
        self.start_afresh()

    def start_afresh(self) -> None:
        """Also after a fork, where the parent sends what was recorded before."""
        self.dropped = 0
        self._points: deque[_Point] = deque()
        self._batch: list[_Point] = []
        self._sending = Lock()

    def add(self, metric: str, variant: str, unit: str, value: float) -> None:
        """Raises on a point that the receiver would refuse."""
        point = _Point(metric, variant, unit, float(value), time.time_ns())
        if not all(0 < len(name.encode()) <= _LONGEST_NAME for name in (metric, unit)):
            raise ValueError(f"a metric or a unit takes 1 to {_LONGEST_NAME} bytes")
        if variant not in ("baseline", "candidate"):
            raise ValueError("the variant is not one that `assign` gives")
        if not abs(point.value) <= _LARGEST:
            raise ValueError(f"{metric} is NaN, infinite or too large")
        if len(self._points) >= self._capacity:
            raise ValueError("the buffer is full")
        self._points.append(point)

    def send(self) -> None:
        """A batch that fails is sent again byte for byte, so that the receiver counts it once."""
        with self._sending:
            for _ in range(bool(self._batch) + math.ceil(len(self._points) / _BATCH)):
                size = min(_BATCH, len(self._points))
                self._batch = self._batch or [self._points.popleft() for _ in range(size)]
                self._send_batch()

    def _send_batch(self) -> None:
        status, _ = self._address.ask(self._request())
        if status in _NEVER_ACCEPTED:
            self.dropped += len(self._batch)
            self._batch = []
        if not 200 <= status < 300:
            raise ShipholdError(f"the receiver answers HTTP {status}")
        self._batch = []

    def _request(self) -> bytes:
        points = defaultdict(list)
        for point in self._batch:
            points[point.metric].append(self._data_point(point))
        metrics = [{"name": name, "gauge": {"dataPoints": each}} for name, each in points.items()]
        scope = {"scope": {"name": "shiphold.client"}, "metrics": metrics}
        return json.dumps({"resourceMetrics": [{"scopeMetrics": [scope]}]}).encode()

    def _data_point(self, point: _Point) -> dict[str, object]:
        pairs = zip(_ATTRIBUTES, (self._rollout, point.variant, point.unit), strict=True)
        return {
            "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in pairs],
            "timeUnixNano": str(point.nanoseconds),
            "asDouble": point.value,
        }
