"""A trial's sandbox: a working folder and a home, in which commands run one after another."""

import asyncio
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Self

from msgspec import Struct

from shiphold.sandbox.boxes import files
from shiphold.sandbox.boxes.engine import Engine, Launch, Mount, SandboxFailed
from shiphold.sandbox.boxes.janitor import REMOVE_FOLDER, Janitor
from shiphold.sandbox.boxes.running import Running
from shiphold.sandbox.process import Finished, Process
from shiphold.sandbox.watchdog import off_the_clock

WORK, HOME = "/shiphold/work", "/shiphold/home"
SOCKET, ENDPOINT = "/shiphold/endpoint.sock", "http://127.0.0.1:18080"
"""What listens on a socket that is mounted at the one is reached at the other."""
STAND_IN_KEY = "added-outside-the-sandbox"
PROGRAMS = "/shiphold/bin"
"""Where a sandbox finds the files of the folder `inside`."""

_START_SECONDS = 120
_READY = b"ready\n"

CURRENT_BOX: ContextVar["Box"] = ContextVar("shiphold.box")
"""The box of the attempt that an agent is being called for."""


class Command(Struct, frozen=True):
    argv: Sequence[str]
    stdin: bytes = b""
    env: Mapping[str, str] = {}
    home_files: Mapping[str, str] = {}
    """Texts to write first, by their path from the home."""
    mounts: Sequence[Mount] = ()
    path: Sequence[str] = ()
    """Folders of the sandbox to put first on its PATH."""
    folder: str = WORK
    network: bool = False
    keeps_stdin_open: bool = False


class Box:
    """Each command gets a sandbox of its own. Only `work` and `home` last from one to the next."""

    def __init__(
        self, engine: Engine, folder: Path, mounts: Sequence[Mount], env: Mapping[str, str]
    ) -> None:
        self.work = files.make_folder(folder / "work")
        self.home = files.make_folder(folder / "home")
        self.has_repository = False
        self.starting_seconds = 0.0
        """The time that its sandboxes took to start, which is not the agent's."""
        own = Mount(self.work, WORK, True), Mount(self.home, HOME, True)
        self._mounts = [*engine.mounts, *mounts, *own]
        self._env = {"HOME": HOME, "USER": "agent", **env}
        self._engine, self._folder = engine, folder
        self._names = (f"{folder.name}-{number}" for number in count())
        self._janitors: list[Janitor] = []

    async def run(self, command: Command) -> Finished:
        async with self.start(command) as running:
            return await running.finish()

    @asynccontextmanager
    async def start(self, command: Command) -> AsyncIterator[Running]:
        """Leaving ends all that the command started. Raises SandboxFailed if it never ran."""
        async with AsyncExitStack() as exits:
            started = perf_counter()
            try:
                with off_the_clock():
                    process = await self._begin(command, exits)
            except OSError as error:
                raise SandboxFailed(f"the sandbox did not start: {error}") from None
            finally:
                self.starting_seconds += perf_counter() - started
            yield exits.enter_context(closing(Running(process, self._engine)))

    async def settle(self) -> None:
        """Wait until no sandbox of this box is left."""
        await asyncio.gather(*(janitor.finish() for janitor in self._janitors))

    async def _begin(self, command: Command, exits: AsyncExitStack) -> Process:
        for name, text in command.home_files.items():
            files.write(self.home, name, text.encode())
        launch, engine = self._launch(command), self._engine
        is_gone = False
        if removal := engine.removal(launch):
            self._janitors.append(janitor := Janitor(removal))
            exits.callback(lambda: janitor.tell(is_needed=not is_gone))
        argv = engine.argv(launch)
        process = await Process.start(argv, self._folder, False, engine.environment)

        @exits.callback
        def end() -> None:
            nonlocal is_gone
            is_gone = process.status == 0
            process.close()

        engine.admit(process)
        exports = _exports(engine.prelude, {**self._env, **command.env}, command.path)
        process.stdin.write(exports + command.stdin)
        if not command.keeps_stdin_open:
            process.stdin.close()
        await _until_ready(process)
        return process

    def _launch(self, command: Command) -> Launch:
        name = next(self._names)
        # Others may be mounted below it, so no earlier command may have had a hand in it.
        temporary = files.make_folder(self._folder / name)
        scratch = [Mount(temporary, target, True) for target in ("/tmp", "/dev/shm")]
        mounts = sorted([*scratch, *self._mounts, *command.mounts], key=lambda m: len(m.target))
        argv = ["/bin/sh", f"{PROGRAMS}/entry.sh", *command.argv]
        return Launch(name, argv, command.folder, mounts, command.network)


class Boxes:
    """A private folder in which boxes are made. Whatever they leave in it, closing removes it."""

    def __init__(self, engine: Engine) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="shiphold-")).resolve()
        self._janitor = Janitor([*REMOVE_FOLDER, str(self.path)])
        self._engine = engine
        self._names = (f"{self.path.name}-{number}" for number in count())
        self._programs = Mount(files.make_folder(self.path / "bin"), PROGRAMS)
        inside = Path(__file__).with_name("inside")
        files.carry((file.name for file in inside.glob("[!_]*")), inside, self._programs.source)
        with (self._programs.source / "passwd").open("a") as users:  # a container runs as this one
            users.write("agent:x:{}:{}::{}:/bin/sh\n".format(*files.owner(), HOME))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._janitor.tell(is_needed=True)
        await self._janitor.finish()

    @asynccontextmanager
    async def open(self, mounts: Sequence[Mount], env: Mapping[str, str]) -> AsyncIterator[Box]:
        """A box whose every command has these mounts and variables."""
        (folder := self.path / next(self._names)).mkdir()
        box = Box(self._engine, folder, [*mounts, self._programs], env)
        try:
            yield box
        finally:
            await box.settle()
            with suppress(RecursionError):
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _exports(prelude: Sequence[str], env: Mapping[str, str], path: Sequence[str]) -> bytes:
    """One line for `entry.sh`."""
    commands = [*prelude]
    commands += [f"export {shlex.quote(f'{name}={text}')}" for name, text in env.items()]
    commands += [f'PATH={shlex.quote(folder)}:"$PATH"' for folder in reversed(path)]
    line = "; ".join(commands).replace("\n", """'"$newline"'""")
    return f"{line}\n".encode(errors="surrogateescape")


async def _until_ready(process: Process) -> None:
    await process.until(lambda: _READY in process.stdout or process.has_exited(), _START_SECONDS)
    if _READY not in process.stdout:
        if not process.has_exited():
            raise SandboxFailed(f"the sandbox did not start within {_START_SECONDS} s")
        if _READY not in (finished := await process.finish()).stdout:
            raise SandboxFailed(f"the sandbox did not start. Its engine {finished.complaint}")
    process.stdout = process.stdout.partition(_READY)[2]
