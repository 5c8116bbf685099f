"""The user's hooks, which build, show and clear the world that the agent acts on."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from shiphold import values
from shiphold.exchange import Request
from shiphold.records.manifest import StopCode
from shiphold.runner.replies import TOO_DEEP, is_too_deep
from shiphold.sandbox.watchdog import TimedOut, Watchdog
from shiphold.sandbox.workspace import FunctionFailed, Workspace
from shiphold.suite.schema.agent import Hook, Hooks

_Call = Callable[[Request], Coroutine[Any, Any, Any]]


class HookFailed(Exception):
    """A hook did not do its job, so the attempt says nothing about the agent."""

    code: StopCode = "setup_failed"
    """Why the run stops, if this happens before its first trial."""


class World:
    """The hooks of a suite. Raises ValueError for one that cannot be loaded."""

    def __init__(self, hooks: Hooks, workspace: Workspace, timeout: float) -> None:
        self._workspace = workspace
        self._timeout = timeout
        given = {name: hook for name in hooks.__struct_fields__ if (hook := getattr(hooks, name))}
        self._calls = {name: self._load(name, hook) for name, hook in given.items()}
        self.surrounds_attempts = bool(given.keys() - {"setup"})

    async def run(self, name: str, request: Request, watchdog: Watchdog) -> Any:
        """Run the hook, if there is one. `observe` returns a snapshot of the world."""
        if name not in self._calls:
            return None
        try:
            result = await watchdog.within(self._timeout, self._calls[name](request))
            return _snapshot(result) if name == "observe" else None
        except (FunctionFailed, TimedOut, OSError, *values.NOT_JSON) as error:
            raise HookFailed(f"the `{name}` hook failed: {error}") from None

    async def reset(self, request: Request, watchdog: Watchdog) -> None:
        """Run `reset` to its end even if this task is cancelled, and then pass that on."""
        if "reset" not in self._calls:
            return
        task = asyncio.create_task(self.run("reset", request, watchdog))
        try:
            await asyncio.shield(task)
        finally:
            if (worker := asyncio.current_task()) and worker.cancelling():
                await asyncio.gather(task, return_exceptions=True)
                raise asyncio.CancelledError

    def _load(self, name: str, hook: Hook) -> _Call:
        if hook.python:
            return self._workspace.hook(hook.python)
        self._workspace.require_runnable(hook.setting)

        async def call(request: Request) -> Any:
            stdin = values.encode(request) + b"\n"
            # What `setup` or `seed` starts, such as a server, has to outlive the hook.
            done = await self._workspace.run(
                hook.setting, stdin, keep_children=name in ("setup", "seed")
            )
            if done.status != 0 or done.flooded:
                raise FunctionFailed(done.complaint)
            return values.decode_sent(done.stdout) if name == "observe" else None

        return call


def _snapshot(world: object) -> Any:
    if is_too_deep(copy := values.copy(world)):
        raise ValueError(TOO_DEEP)
    return copy
