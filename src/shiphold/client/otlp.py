"""Sends measurements as gauge points, by OTLP/HTTP in JSON."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from random import SystemRandom
from typing import NamedTuple

from shiphold.client.address import Address
from shiphold.errors import InputError
from shiphold.version import __version__

BATCH = 2_000
EXPERIMENT, VARIANT, UNIT = "shiphold.experiment", "shiphold.variant", "shiphold.unit"
LARGEST, LONGEST_NAME = 1e100, 256
_PATH = "/v1/metrics"
_RETRYABLE = (429, 502, 503, 504)
"""After any other failure, OTLP forbids sending the same request again."""
_LONGEST_PAUSE, _LONGEST_BACKOFF = 300, 30


class Point(NamedTuple):
    metric: str
    experiment: str
    variant: str | None
    unit: str
    value: float
    nanoseconds: int


class Failure(NamedTuple):
    message: str
    rejected: int = 0
    """The points that are refused for good. With none, the batch may be sent again."""
    pause: float = 0
    """The seconds to wait before that."""


class Collector:
    def __init__(self, url: str, token: str | None, timeout: float = 5) -> None:
        self._token, headers = token and token.strip(), {"Content-Type": "application/json"}
        if self._token is not None:
            if not re.fullmatch(r"[!-~]+", self._token):
                raise InputError("a token must be one word of ASCII, with no `Bearer` before it")
            headers["Authorization"] = f"Bearer {self._token}"
        self._address = Address(url.rstrip("/").removesuffix(_PATH) + _PATH, headers, timeout)
        self._backoff = 1

    def send(self, points: Sequence[Point]) -> Failure | None:
        """The same points make the same request, so that a receiver counts a retry once."""
        try:
            status, body, headers = self._address.ask(_request(points))
        except (OSError, HTTPException, ValueError) as error:
            return Failure(f"the receiver cannot be reached: {error}", pause=self._back_off())
        said = body.decode(errors="replace")
        said = said.replace(self._token, "[token]") if self._token else said
        message = f"the receiver answers HTTP {status}: {said[:300]!r}"
        if status in _RETRYABLE:
            asked = _seconds_until(headers.get("Retry-After", ""))
            pause = min(asked, _LONGEST_PAUSE) if asked > 0 else self._back_off()
            return Failure(message, pause=pause)
        self._backoff = 1
        rejected = _rejected(body) if 200 <= status < 300 else len(points)
        return Failure(message, rejected) if rejected else None

    def _back_off(self) -> float:
        """With jitter, which does not draw on the application's own random numbers."""
        most, self._backoff = self._backoff, min(2 * self._backoff, _LONGEST_BACKOFF)
        return SystemRandom().uniform(most / 2, most)


def _seconds_until(retry_after: str) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0


def _rejected(body: bytes) -> int:
    with suppress(LookupError, TypeError, ValueError):
        return int(json.loads(body)["partialSuccess"]["rejectedDataPoints"])
    return 0


def _request(points: Sequence[Point]) -> bytes:
    gauges = defaultdict(list)
    for metric, experiment, variant, unit, value, nanos in points:
        about = _attributes({EXPERIMENT: experiment, VARIANT: variant, UNIT: unit})
        gauges[metric].append({**about, "timeUnixNano": str(nanos), "asDouble": value})
    metrics = [{"name": name, "gauge": {"dataPoints": own}} for name, own in gauges.items()]
    scoped = {"scope": {"name": "shiphold", "version": __version__}, "metrics": metrics}
    group = {"resource": _attributes({"service.name": "shiphold"}), "scopeMetrics": [scoped]}
    return json.dumps({"resourceMetrics": [group]}).encode()


def _attributes(texts: dict[str, str | None]) -> dict[str, object]:
    return {"attributes": [{"key": k, "value": {"stringValue": v}} for k, v in texts.items() if v]}
