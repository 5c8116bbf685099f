"""A process that runs a Python agent and its hooks as shiphold's own process would.

It loads and vets first, with no event loop running, and from the first call on serves many at once.
"""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from shiphold import values
from shiphold.agents.python import PythonAgent
from shiphold.exchange import Request
from shiphold.sandbox.loop import run_to_end
from shiphold.sandbox.modules import loaded_from
from shiphold.sandbox.orders import serve_orders, take_orders
from shiphold.sandbox.startup.sitecustomize import TARGET
from shiphold.sandbox.watchdog import TimedOut, Watchdog
from shiphold.sandbox.workspace import FunctionFailed, Workspace
from shiphold.suite.schema.agent import AgentSpec

_EXIT_SECONDS = 1.0

Verb = Literal["open", "load", "vet", "files", "agent", "hook", "observe", "cancel"]


class Order(Struct, frozen=True, omit_defaults=True):
    id: int
    verb: Verb
    function: str = ""
    request: Request | None = None
    seconds: float = 0.0
    paths: tuple[str, ...] = ()
    """For `open`: the suite's folder, and then where modules are looked for."""


class Answer(Struct, frozen=True, omit_defaults=True):
    id: int
    value: Any = None
    fault: Literal["refused", "failed", "timed_out"] | None = None
    """With a fault, `value` is a sentence."""


def main() -> None:
    orders, send = take_orders(Order, _EXIT_SECONDS)
    if opening := next(orders, None):
        folder, *path = opening.paths
        sys.path[:] = path or sys.path
        with Workspace(Path(folder)) as workspace:
            _Host(workspace, send).serve(orders)


class _Host:
    def __init__(self, workspace: Workspace, send: Callable[[Answer], None]) -> None:
        self._workspace = workspace
        self._send = send
        self._target = Path(os.environ[TARGET])
        self._function = cache(workspace.function)
        self._agent = cache(lambda name: PythonAgent(AgentSpec(python=name), workspace))
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def serve(self, orders: Iterator[Order]) -> None:
        for order in orders:
            if order.verb not in ("load", "vet", "files"):
                return run_to_end(partial(self._serve_calls, chain([order], orders)))
            try:
                self._send(Answer(order.id, self._prepare(order)))
            except ValueError as error:
                self._send(Answer(order.id, str(error), "refused"))
        return None

    def _prepare(self, order: Order) -> Any:
        if order.verb == "files":
            files = {*self._workspace.code_files(), *loaded_from(self._target)}
            return [*map(str, files)]
        if order.request:
            return self._agent(order.function).vet(order.request)
        self._function(order.function)
        home = self._workspace.homes.get(order.function)
        return home and str(home)

    async def _serve_calls(self, orders: Iterator[Order], ended: asyncio.Event) -> None:
        with Watchdog() as watchdog:
            await serve_orders(orders, partial(self._start, watchdog=watchdog), ended)

    def _start(self, order: Order, watchdog: Watchdog) -> None:
        if order.verb != "cancel":
            self._tasks[order.id] = asyncio.create_task(self._answer(order, watchdog))
        elif task := self._tasks.pop(order.id, None):
            task.cancel()

    async def _answer(self, order: Order, watchdog: Watchdog) -> None:
        assert order.request is not None
        try:
            value = await watchdog.within(order.seconds, self._call(order, order.request))
            self._send(Answer(order.id, value))
        except TimedOut as error:
            self._send(Answer(order.id, str(error), "timed_out"))
        except (FunctionFailed, *values.NOT_JSON) as error:
            self._send(Answer(order.id, str(error), "failed"))
        self._tasks.pop(order.id, None)

    async def _call(self, order: Order, request: Request) -> Any:
        if order.verb == "agent":
            return values.encode(await self._agent(order.function).call(request)).decode()
        returned = await self._function(order.function)(request)
        return values.copy(returned) if order.verb == "observe" else None
