"""What the controller adds to `rollout serve`: its ticks, and the list."""

import math
import time
from collections.abc import Callable

from aiohttp import web

from shiphold.online.rollout.control.controller import Controller
from shiphold.online.rollout.control.following import branch_of
from shiphold.online.rollout.control.standing import Standing
from shiphold.online.rollout.evidence import serving
from shiphold.online.rollout.evidence.model import Evidence
from shiphold.online.rollout.schema import duration


class _Ticker:
    """Tells only what is news."""

    def __init__(self, controller: Controller, tell: Callable[[Standing], None]) -> None:
        self._controller, self._tell = controller, tell
        self.seconds = duration(controller.home.control.every).total_seconds()
        self._overdue = math.inf
        self._told: object = None

    def tick(self, evidence: Evidence) -> None:
        self._overdue = time.monotonic() + self.seconds
        try:
            now = self._controller.tick(evidence)
        finally:
            self._overdue = math.inf
        action = now.analysis and now.analysis.decision.action
        gist = (now.status, now.began, now.kill, now.problem, action, now.pull, now.failures)
        if gist != self._told:
            self._told = gist
            self._tell(now)

    def stand_in(self, evidence: Evidence) -> None:
        """A forge that hangs holds a tick for minutes, and must not hold up a kill."""
        if time.monotonic() > self._overdue:
            self._controller.guard(evidence)


def serve(
    controller: Controller,
    host: str,
    port: int,
    announce: serving.Tell,
    show: Callable[[Standing], str],
) -> None:
    home, ticker = controller.home, _Ticker(controller, lambda now: announce(show(now)))
    branch_of(home.control.forge)  # refuses a missing token now, and not on every tick

    async def signed_list(_: web.Request) -> web.Response:
        if not home.list.exists():
            raise web.HTTPServiceUnavailable(text="no list has been signed yet")
        headers = {"Cache-Control": "no-store", "Content-Type": "application/jwt"}
        return web.Response(body=home.list.read_bytes(), headers=headers)

    tasks = [serving.Periodic(ticker.seconds, work) for work in (ticker.tick, ticker.stand_in)]
    serving.serve(home.local, host, port, announce, [web.get("/v1/list", signed_list)], tasks)
