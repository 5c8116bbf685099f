"""How fast an endpoint may be called."""

import asyncio
from collections.abc import Callable, Iterable
from time import monotonic
from urllib.parse import urlsplit

from shiphold.runner.rig import Entrant

LONGEST_PAUSE = 300.0


class Pace:
    """Spaces calls evenly, and holds them all back when the endpoint asks for a pause."""

    def __init__(self, calls_per_minute: float | None) -> None:
        self._interval = 60 / calls_per_minute if calls_per_minute else 0.0
        self._next = 0.0
        self._queue = asyncio.Lock()
        self.in_force = self._interval > 0
        """While this is False, `wait` would return at once."""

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


def paces_for(entrants: Iterable[Entrant], calls_per_minute: float | None) -> dict[str, Pace]:
    """Each variant's pace. Variants on one host share one, as do all functions and commands."""
    by_host: dict[str, Pace] = {}
    return {e.variant.name: by_host.setdefault(_host(e), Pace(calls_per_minute)) for e in entrants}


def _host(entrant: Entrant) -> str:
    endpoint = entrant.spec.endpoint
    return urlsplit(endpoint.url).netloc if endpoint else ""
