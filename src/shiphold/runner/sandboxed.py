"""An agent that runs in a sandbox, with all that its attempts share."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.exchange import Outcome, Reply, Request, failed
from shiphold.runner.recording import Exchange
from shiphold.runner.repos.pristine import Pristine
from shiphold.runner.repos.tree import Unreadable
from shiphold.runner.sandboxed_files import Project
from shiphold.sandbox.boxes.box import CURRENT_BOX, ENDPOINT, SOCKET, STAND_IN_KEY, Box, Boxes
from shiphold.sandbox.boxes.bubblewrap import Bubblewrap
from shiphold.sandbox.boxes.containers import Containers
from shiphold.sandbox.boxes.engine import Mount, SandboxFailed
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.sandbox import Sandbox
from shiphold.suite.schema.suite_file import Case


class Sandboxed(Agent):
    """Raises ValueError when there is no sandbox to be had. `agent` runs in `CURRENT_BOX`."""

    def __init__(self, agent: Agent, spec: AgentSpec, suite: Suite, site: Workspace) -> None:
        settings = spec.box
        assert settings is not None
        self._agent, self._spec, self._suite, self._env = agent, spec, suite, settings.env
        python = site.redirect.python if site.redirect else None
        self._engine = (
            Containers(settings) if settings.image else Bubblewrap(settings, suite.folder, python)
        )
        self._project = Project(suite, site)
        self._mounts = [self._project.mount(written) for written in settings.mounts]
        self._agents_env = _agents_env(settings) | self._project.redirection(settings.env)
        self._relay = None
        if settings.endpoint:
            from shiphold.agents.relay import Relay

            self._relay = Relay(settings.endpoint)
        self._start_afresh()

    def vet(self, request: Request) -> None:
        self._agent.vet(request)

    async def call(self, request: Request) -> Reply:
        try:
            return await self._agent.call(request)
        except SandboxFailed as error:
            return failed(Outcome.HARNESS_ERROR, str(error))

    async def lack(self) -> str | None:
        if not self._spec.harness:
            return None
        try:
            async with self.box_for(Case("", None)):
                return await self._agent.lack()
        except (SandboxFailed, OSError) as error:
            return str(error)

    def take_starting_seconds(self) -> float:
        """How long the sandboxes of the call that has just ended took to start."""
        box = CURRENT_BOX.get()
        seconds, box.starting_seconds = box.starting_seconds, 0.0
        return seconds

    async def close(self) -> None:
        async with self._exits:
            await self._agent.close()
        self._start_afresh()

    async def host(
        self, case: Case, exchange: Exchange, converse: Callable[[], Awaitable[None]]
    ) -> None:
        """Hold the conversation in a box, and add what it did to the case's repository."""
        try:
            async with self.box_for(case) as box:
                await converse()
                if exchange.reply.outcome is Outcome.TIMEOUT and (why := self._agent.excuse()):
                    exchange.fail(why.outcome, str(why.error))
                if case.repo and exchange.reply.outcome is Outcome.OK:
                    await box.settle()
                    work = await (await self._pristine(case)).inspect(box.work)
                    exchange.after = values.copy(work)
        except Unreadable as error:
            cause = f"the repository cannot be checked as the agent left it: {error}"
            exchange.fail(Outcome.UNPARSEABLE, cause)
        except (SandboxFailed, OSError) as error:
            exchange.fail(Outcome.HARNESS_ERROR, str(error))

    @asynccontextmanager
    async def box_for(self, case: Case) -> AsyncIterator[Box]:
        """The agent's box for one attempt, with a fresh copy of the case's repository."""
        mounts = [*self._mounts, *await self._shared_mounts()]
        async with self._boxes().open(mounts, {**self._env, **self._agents_env}) as box:
            if case.repo:
                await (await self._pristine(case)).copy_into(box)
            token = CURRENT_BOX.set(box)
            try:
                yield box
            finally:
                CURRENT_BOX.reset(token)

    async def rehearse(self, case: Case, written: str | None) -> Any:
        """The `after` of an agent that writes the files of this folder, or does nothing."""
        return values.copy(await (await self._pristine(case)).rehearse(written))

    def _start_afresh(self) -> None:
        self._exits = AsyncExitStack()
        self._boxes = cache(lambda: self._exits.push_async_exit(Boxes(self._engine)))
        self._shared: list[Mount] | None = None
        self._pristines: dict[str | int, Pristine] = {}
        self._locks: defaultdict[str | int | None, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._boxes().path))

    def _plain_box(self) -> AbstractAsyncContextManager[Box]:
        """For a setup or a check, which have no keys, no endpoint and none of the agent's code."""
        return self._boxes().open(self._mounts, self._env)

    async def _pristine(self, case: Case) -> Pristine:
        async with self._locks[case.id]:
            if case.id not in self._pristines:
                pristine = Pristine(case, self._suite, self._new_folder(), self._plain_box)
                await pristine.prepare()
                self._pristines[case.id] = pristine
        return self._pristines[case.id]

    async def _shared_mounts(self) -> list[Mount]:
        async with self._locks[None]:
            if self._shared is None:
                self._shared = await self._share(self._new_folder())
        return self._shared

    async def _share(self, folder: Path) -> list[Mount]:
        mounts = []
        if argv := self._spec.command:
            inner = [*self._engine.mounts, *self._mounts]
            mounts += await asyncio.to_thread(self._project.copy_code, argv, inner, folder / "code")
        if self._relay:
            await self._exits.enter_async_context(self._relay.listening(folder / "socket"))
            mounts.append(Mount(folder / "socket", SOCKET))
        return mounts


def _agents_env(settings: Sandbox) -> dict[str, str]:
    if unset := [name for name in settings.secrets_env if not os.environ.get(name)]:
        raise ValueError(f"the variable {unset[0]} is not set, or is empty. Export it")
    env = {name: os.environ[name] for name in settings.secrets_env}
    if endpoint := settings.endpoint:
        env["SHIPHOLD_ENDPOINT"] = ENDPOINT
        if endpoint.api_key_env:
            env.setdefault(endpoint.api_key_env, STAND_IN_KEY)
    return env
