"""Agents and hooks that run in a copy of the project, their Python in a process of its own."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from subprocess import PIPE, Popen, TimeoutExpired
from typing import IO, Any, Self, cast

import msgspec

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.agents.host import Answer, Order, Verb
from shiphold.errors import InputError
from shiphold.exchange import Reply, Request, parse_reply
from shiphold.sandbox.function import FunctionFailed
from shiphold.sandbox.process import kill_tree
from shiphold.sandbox.redirect import Redirect
from shiphold.sandbox.startup import launch
from shiphold.sandbox.watchdog import TimedOut, hand_over_limit
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec, Hooks

_LENT = ("shiphold", "msgspec", "uvloop")
_EXIT_SECONDS = 2.0


class HostedWorkspace(Workspace):
    """An agent and its hooks share the process, so that they can share memory."""

    def __init__(self, folder: Path, redirect: Redirect, hooks: Hooks, owner: str) -> None:
        super().__init__(folder, redirect)
        self._start_host = partial(_HostLink, self.folder, redirect, owner)
        self._observer = hooks.observe and hooks.observe.python

    def __enter__(self) -> Self:
        return self

    @cached_property
    def host(self) -> "_HostLink":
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


class _HostLink:
    """Starts a process of `host.py`, which `close` ends. `owner` says in messages whose it is."""

    def __init__(self, folder: Path, redirect: Redirect, owner: str) -> None:
        self._owner = owner
        self._redirect = redirect
        self._ids = count(1)
        self._waiting: dict[int, Future[Answer | None]] = {}
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._has_ended = False
        self._process = _start(redirect)
        for work in (self._write, self._read):
            threading.Thread(target=work, name="host", daemon=True).start()
        path = () if redirect.python else (redirect.path(Path(entry)) for entry in sys.path)
        self._post(Order(0, "open", paths=(str(folder), *map(str, path))))

    def prepare(self, verb: Verb, function: str = "", request: Request | None = None) -> Any:
        """Ask ahead of the first call. Raises ValueError as the workspace there does."""
        return self._value_of(self._ask(Order(next(self._ids), verb, function, request)).result())

    async def call(self, verb: Verb, function: str, request: Request) -> Any:
        """The host keeps the time, since only it can tell which call blocks its loop."""
        order = Order(next(self._ids), verb, function, request, hand_over_limit())
        try:
            return self._value_of(await asyncio.wrap_future(self._ask(order)))
        except asyncio.CancelledError:
            self._waiting.pop(order.id, None)
            self._post(Order(order.id, "cancel"))
            raise

    def close(self) -> None:
        self._outbox.put(None)
        try:
            self._process.wait(_EXIT_SECONDS)
        except TimeoutExpired:
            kill_tree(self._process.pid)
            self._process.wait()

    def _ask(self, order: Order) -> Future[Answer | None]:
        future: Future[Answer | None] = Future()
        self._waiting[order.id] = future
        self._post(order)
        if self._has_ended:
            self._settle(order.id, None)
        return future

    def _post(self, order: Order) -> None:
        self._outbox.put(values.encode(order) + b"\n")

    def _value_of(self, answer: Answer | None) -> Any:
        if answer is None:
            raise InputError(
                f"the Python process of {self._owner} ended with status {self._process.wait()}, "
                "and no one trial can be blamed. Anything that it printed is above"
            )
        self._redirect.refuse_findings()
        if answer.fault:
            errors = {"refused": ValueError, "failed": FunctionFailed, "timed_out": TimedOut}
            raise errors[answer.fault](answer.value)
        return answer.value

    def _write(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            for line in iter(self._outbox.get, None):
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe:
            for line in pipe:
                with suppress(*values.NOT_JSON):  # printed as the interpreter started
                    answer = msgspec.json.decode(line, type=Answer)
                    self._settle(answer.id, answer)
        self._has_ended = True
        for number in list(self._waiting):
            self._settle(number, None)

    def _settle(self, number: int, answer: Answer | None) -> None:
        with suppress(KeyError, InvalidStateError):  # it was cancelled meanwhile
            self._waiting.pop(number).set_result(answer)


def _start(redirect: Redirect) -> Popen[bytes]:
    lent = [spec.origin for spec in map(find_spec, _LENT) if spec and spec.origin]
    argv = [str(redirect.python or sys.executable), "-B", launch.__file__, *lent]
    (cwd := redirect.path(Path.cwd())).mkdir(parents=True, exist_ok=True)
    env = redirect.environment
    return Popen(argv, stdin=PIPE, stdout=PIPE, cwd=cwd, env=env, start_new_session=True)
