"""A user's process: what it writes, how it ends, and that it leaves nothing running."""

import asyncio
import errno
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, cast

from msgspec import Struct

from shiphold.exchange import MAX_REPLY_BYTES
from shiphold.sandbox.threads import settle

_STDERR_BYTES = 2**16
_STDERR_LINES = 20
_DRAIN_SECONDS = 0.05


class Finished(Struct, frozen=True):
    """A process that has ended. A negative status is the signal that ended it."""

    status: int
    stdout: bytes
    stderr: str
    """The last lines, each whole, so that a secret is never cut into a piece that is missed."""
    flooded: bool = False

    @property
    def complaint(self) -> str:
        if self.flooded:
            what = f"wrote more than {MAX_REPLY_BYTES >> 20} MiB to stdout"
        elif self.status < 0:
            what = f"was ended by signal {-self.status}"
        else:
            what = f"exited with status {self.status}"
        return f"{what}: {self.stderr}" if self.stderr else what


class Process(asyncio.SubprocessProtocol):
    """A running process. Whoever starts one must `close` it."""

    def __init__(self, keep_children: bool) -> None:
        self.stdout = bytearray()
        self.status: int | None = None
        self._stderr = bytearray()
        self._flooded = False
        self._open_outputs = {1, 2}
        self._keep_children = keep_children
        self._news: asyncio.Future[None] | None = None

    @classmethod
    async def start(
        cls,
        argv: Sequence[str],
        folder: Path,
        keep_children: bool,
        env: Mapping[str, str] | None = None,
    ) -> Self:
        if any("\0" in item for item in argv):
            raise OSError(errno.EINVAL, "an argument holds a null character")
        process = cls(keep_children)
        if sys.platform == "win32":
            await asyncio.get_running_loop().subprocess_exec(
                lambda: process, *argv, cwd=folder, env=env
            )
        else:
            from shiphold.sandbox.spawn import Spawned

            Spawned(process, argv, folder, env, dies_with_us=not keep_children)
        return process

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        """Wait until the condition holds, or for that long at most."""
        if condition():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._news = asyncio.get_running_loop().create_future()
                    await self._news

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    def has_exited(self) -> bool:
        return self.status is not None

    def is_silent(self) -> bool:
        """Whether nothing holds its stdout or stderr any more."""
        return not self._open_outputs

    async def finish(self) -> Finished:
        """Wait for the exit, but not for children that still hold the pipes."""
        await self.until(self.has_exited)
        await self.until(self.is_silent, _DRAIN_SECONDS)
        return Finished(cast(int, self.status), bytes(self.stdout), self._tail(), self._flooded)

    def close(self) -> None:
        """End the process and its descendants if it still runs, and release the pipes."""
        self._kill()
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self.stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr += data
            del self._stderr[:-_STDERR_BYTES]
        elif not self._flooded:
            self.stdout += data
            if len(self.stdout) > MAX_REPLY_BYTES:
                self._flooded = True
                self._kill()
            self._announce()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open_outputs.discard(fd)
        self._announce()

    def process_exited(self) -> None:
        self.status = self._transport.get_returncode()
        if not self._keep_children:
            _kill_group(self._transport.get_pid())
        self._announce()

    def _announce(self) -> None:
        if self._news is not None:
            settle(self._news)

    def _kill(self) -> None:
        if self.status is None:  # once it has exited, its id may be another's
            kill_tree(self._transport.get_pid())

    def _tail(self) -> str:
        was_cut = len(self._stderr) == _STDERR_BYTES
        whole = self._stderr.partition(b"\n")[2] if was_cut else self._stderr
        return b"\n".join(whole.strip().splitlines()[-_STDERR_LINES:]).decode(errors="replace")


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def kill_tree(root: int) -> None:
    """Descendants are listed first, since nothing leads to them once their parent is gone."""
    import psutil

    try:
        with suppress(psutil.Error):
            parent = psutil.Process(root)
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()
    finally:
        _kill_group(root)
