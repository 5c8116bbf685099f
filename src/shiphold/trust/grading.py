"""Runs a suite's checks outside a run, on stored or made-up trials."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from shiphold.checks.grader import Grader
from shiphold.errors import ShipholdError
from shiphold.sandbox.loop import run_to_end, unless_interrupted
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite

T = TypeVar("T")


def with_checks(
    suite: Suite,
    work: Callable[[Grader, Workspace, Watchdog], Awaitable[T]],
    *,
    judges: bool = False,
) -> T:
    """Do the work on a loop of its own. Without `judges`, they answer only from their cache."""
    with Workspace(suite.folder) as workspace:
        grader = Grader(suite, workspace, "ask" if judges else "cached")

        async def whole(watchdog: Watchdog) -> T:
            try:
                return await work(grader, workspace, watchdog)
            finally:
                await grader.panel.close()

        async def main(interrupts: asyncio.Event) -> T | None:
            with Watchdog() as watchdog:
                return await unless_interrupted(whole(watchdog), interrupts)

        if (result := run_to_end(main)) is None:
            raise ShipholdError("interrupted; nothing was stored")
        return result
