"""The world of each case as an agent would find it, with no agent called."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from shiphold.errors import InputError
from shiphold.exchange import Request
from shiphold.runner.hooks import HookFailed
from shiphold.runner.repos.tree import Unreadable
from shiphold.runner.rig import Entrant, build_world, enter
from shiphold.sandbox.boxes.engine import SandboxFailed
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Case
from shiphold.values import copy


class Starts:
    def __init__(self, suite: Suite, workspace: Workspace, watchdog: Watchdog) -> None:
        self._suite, self._watchdog = suite, watchdog
        self._variant = next(each for each in suite.variants if each.name == suite.baseline)
        self._world = build_world(suite, workspace)
        self._entrant: Entrant | None = None
        if any(case.repo for case in suite.cases):
            self._entrant = enter(suite, self._variant, workspace, "")

    @asynccontextmanager
    async def ready(self) -> AsyncIterator[None]:
        try:
            if self._suite.settings.hooks.observe:
                await self._set_up(self._request(Case("", None)))
            yield
        finally:
            if self._entrant:
                await self._entrant.agent.close()

    async def of(self, case: Case) -> Any:
        """None where the suite has no world."""
        if case.repo:
            return await self._rehearsed(case, None)
        if self._suite.settings.hooks.observe is None:
            return None
        try:
            return await self._observed(self._request(case))
        except HookFailed as error:
            reason = "a hook failed" if case.holdout else error
            raise InputError(f"on the case `{case.id}`, {reason}", self._suite.path) from None

    async def solved(self, case: Case) -> Any:
        """What a repository case's `solution` leaves, if it has one."""
        solution = case.repo and case.repo.solution
        return await self._rehearsed(case, solution) if solution else None

    async def _rehearsed(self, case: Case, written: str | None) -> Any:
        assert self._entrant is not None
        assert self._entrant.sandboxed is not None
        try:
            return await self._entrant.sandboxed.rehearse(case, written)
        except (SandboxFailed, Unreadable) as error:
            reason = "the repository was not prepared" if case.holdout else error
            raise InputError(f"on the case `{case.id}`, {reason}", self._suite.path) from None

    async def _set_up(self, request: Request) -> None:
        try:
            await self._world.run("setup", request, self._watchdog)
            if self._suite.settings.shared_world:
                await self._world.reset(request, self._watchdog)
        except HookFailed as error:
            raise InputError(str(error), self._suite.path) from None

    async def _observed(self, request: Request) -> Any:
        try:
            await self._world.run("seed", request, self._watchdog)
            return await self._world.run("observe", request, self._watchdog)
        finally:
            await self._world.reset(request, self._watchdog)

    def _request(self, case: Case) -> Request:
        variant, world = self._variant, f"w{os.urandom(6).hex()}_0"
        params, given, state = copy((variant.params, case.input, case.state))
        return Request(
            str(case.id), 0, 1, variant.name, variant.model, params, given, [], state, world
        )
