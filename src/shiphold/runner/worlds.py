"""The hooks of a run whose baseline may have a world of its own."""

from typing import Any

from msgspec.structs import replace

from shiphold.exchange import Request
from shiphold.runner.hooks import World
from shiphold.sandbox.watchdog import Watchdog


class Worlds:
    """Sends each hook to where that variant's agent is, under the name that the agent is told."""

    def __init__(self, usual: World, baseline: str, own: World, known_as: str) -> None:
        self._usual = usual
        self._baseline = baseline
        self._own = own
        self._known_as = known_as
        self.surrounds_attempts = usual.surrounds_attempts

    async def run(self, name: str, request: Request, watchdog: Watchdog) -> Any:
        world, request = self._place(request)
        is_for_whole_run = not request.case
        if is_for_whole_run and self._own is not self._usual:
            other = self._usual if world is self._own else self._own
            await other.run(name, request, watchdog)
        return await world.run(name, request, watchdog)

    async def reset(self, request: Request, watchdog: Watchdog) -> None:
        world, request = self._place(request)
        await world.reset(request, watchdog)

    def _place(self, request: Request) -> tuple[World, Request]:
        if request.variant != self._baseline:
            return self._usual, request
        return self._own, replace(request, variant=self._known_as)
