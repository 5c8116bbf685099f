"""Agents and hooks that run in a copy of the project, their Python in a process of its own."""

from collections.abc import Callable, Coroutine
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from shiphold.agents.base import Agent
from shiphold.agents.host_link import HostLink
from shiphold.exchange import Reply, Request, parse_reply
from shiphold.sandbox.redirect import Redirect
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec, Hooks


class HostedWorkspace(Workspace):
    """An agent and its hooks share the process, so that they can share memory."""

    def __init__(self, folder: Path, redirect: Redirect, hooks: Hooks, owner: str) -> None:
        super().__init__(folder, redirect)
        self._start_host = partial(HostLink, self.folder, redirect, owner)
        self._observer = hooks.observe and hooks.observe.python

    def __enter__(self) -> Self:
        return self

    @cached_property
    def host(self) -> HostLink:
        host = self._start_host()
        self._exits.callback(host.close)
        return host

    def load(self, name: str) -> None:
        if home := self.host.prepare("load", name):
            self.homes[name] = Path(home)

    def hook(self, name: str) -> Callable[[Request], Coroutine[Any, Any, Any]]:
        self.load(name)
        return partial(self.host.call, "observe" if name == self._observer else "hook", name)

    def code_files(self) -> list[Path]:
        return sorted(map(Path, self.host.prepare("files"))) if "host" in vars(self) else []


class HostedAgent(Agent):
    def __init__(self, spec: AgentSpec, workspace: HostedWorkspace) -> None:
        self._name: str = spec.setting
        workspace.load(self._name)
        self._host = workspace.host
        self._vetted: set[frozenset[str] | None] = set()

    def vet(self, request: Request) -> None:
        keys = frozenset(request.input) if isinstance(request.input, dict) else None
        if keys not in self._vetted:
            self._host.prepare("vet", self._name, request)
            self._vetted.add(keys)

    async def call(self, request: Request) -> Reply:
        return parse_reply((await self._host.call("agent", self._name, request)).encode())
