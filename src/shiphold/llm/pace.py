"""How fast an endpoint may be called, and how long to wait before a retry."""

import asyncio
import random
from collections.abc import Callable, Mapping
from time import monotonic, time
from urllib.parse import urlsplit

from shiphold.suite.schema.agent import Endpoint

LONGEST_PAUSE = 300.0
FIRST_BACKOFF, LONGEST_BACKOFF = 0.5, 30.0

_JITTER = random.Random()


class Pace:
    """Spaces calls evenly, and holds them all back when the endpoint asks for a pause."""

    def __init__(self, calls_per_minute: float | None) -> None:
        self._interval = 60 / calls_per_minute if calls_per_minute else 0.0
        self._next = 0.0
        self._queue = asyncio.Lock()
        self.in_force = self._interval > 0
        """While this is False, `wait` would return at once."""

    @property
    def paused_for(self) -> float:
        return max(0.0, self._next - monotonic())

    def pause(self, seconds: float) -> None:
        self._next = max(self._next, monotonic() + min(seconds, LONGEST_PAUSE))
        self.in_force = True

    async def wait(self, unless: Callable[[], bool] = lambda: False) -> None:
        async with self._queue:
            while (delay := self._next - monotonic()) > 0:
                if unless():
                    return
                await asyncio.sleep(max(delay, 0.001))
            self._next = monotonic() + self._interval


class Paces:
    """One pace for each host, whether agents or judges call it, and one for all local agents."""

    def __init__(self, calls_per_minute: float | None) -> None:
        self._calls_per_minute = calls_per_minute
        self._by_host: dict[str, Pace] = {}

    def at(self, endpoint: Endpoint | None) -> Pace:
        host = urlsplit(endpoint.url).netloc if endpoint else ""
        return self._by_host.setdefault(host, Pace(self._calls_per_minute))


def backoff(retry: int) -> float:
    """The seconds to wait before a retry. The first is 1."""
    longest = min(LONGEST_BACKOFF, FIRST_BACKOFF * 2.0 ** (retry - 1))
    return _JITTER.uniform(longest / 2, longest)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the headers of a response ask for."""
    headers = {str(name).lower(): str(value) for name, value in headers.items()}
    if (milliseconds := _duration(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    wait = headers.get("retry-after", "")
    seconds = _duration(wait)
    return _seconds_until(wait) if seconds is None else seconds


def _duration(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number <= 1e15 else None


def _seconds_until(date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parts = parsedate_tz(date)
        return None if parts is None else max(0.0, mktime_tz(parts) - time())
    except (ValueError, OverflowError):
        return None
