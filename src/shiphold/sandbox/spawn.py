"""A subprocess transport for POSIX, in place of uvloop's.

uvloop forks, which costs more the larger shiphold has grown, and it connects the child by sockets,
on which `/dev/stdin` and `/dev/stderr` cannot be opened. Popen uses vfork and real pipes.
"""

import asyncio
import fcntl
import os
import signal
import sys
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Thread
from typing import IO, cast

_CHUNK = 2**16
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0001, 0.05


class Spawned(asyncio.SubprocessTransport):
    """A process that leads its own session."""

    def __init__(
        self,
        protocol: asyncio.SubprocessProtocol,
        argv: Sequence[str],
        folder: Path,
        env: Mapping[str, str] | None,
        *,
        dies_with_us: bool,
    ) -> None:
        self._loop = loop = asyncio.get_running_loop()
        self._protocol = protocol
        theirs, ours = os.pipe()
        self._lifeline = FileIO(ours, "w")
        try:
            self._child = child = Popen(
                argv,
                0,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=folder,
                env=env,
                start_new_session=True,
                pass_fds=[theirs],
            )
            if dies_with_us:
                _kill_on_hangup(theirs, child.pid)
        except BaseException:
            self._lifeline.close()
            raise
        finally:
            os.close(theirs)
        self._stdin = _Stdin(cast(IO[bytes], child.stdin), loop)
        self._outputs = cast(dict[int, IO[bytes]], {1: child.stdout, 2: child.stderr})
        for number, pipe in self._outputs.items():
            loop.add_reader(pipe.fileno(), self._read, number)
        protocol.connection_made(self)
        self._poll_after(_LONGEST_PAUSE, protocol.process_exited)

    def get_pid(self) -> int:
        return self._child.pid

    def get_returncode(self) -> int | None:
        return self._child.returncode

    def get_pipe_transport(self, fd: int) -> asyncio.WriteTransport | None:
        return self._stdin if fd == 0 else None

    def close(self) -> None:
        self._lifeline.close()
        self._stdin.abort()
        for number in list(self._outputs):
            self._close_output(number)
        # Left in a cycle with this, the protocol would keep all its output until a collection.
        self._protocol = asyncio.SubprocessProtocol()
        if self._child.returncode is None:  # the loop may close before the next poll
            with suppress(RuntimeError):  # no room for a thread, so the polls must do
                Thread(target=self._child.wait, name="shiphold", daemon=True).start()

    def _read(self, number: int) -> None:
        if data := os.read(self._outputs[number].fileno(), _CHUNK):
            self._protocol.pipe_data_received(number, data)
        else:
            self._close_output(number)

    def _close_output(self, number: int) -> None:
        with self._outputs.pop(number) as pipe:
            self._loop.remove_reader(pipe.fileno())
        self._protocol.pipe_connection_lost(number, None)
        if not self._outputs and self._child.returncode is None:
            self._poll(_SHORTEST_PAUSE, self._protocol.process_exited)

    def _poll(self, pause: float, exited: Callable[[], None]) -> None:
        """Nearly every process exits as its outputs close, so none needs a thread to wait in."""
        self._next_poll.cancel()
        if self._child.poll() is None:
            self._poll_after(pause, exited)
        else:
            exited()

    def _poll_after(self, pause: float, exited: Callable[[], None]) -> None:
        longer = min(2 * pause, _LONGEST_PAUSE)
        self._next_poll = self._loop.call_later(pause, self._poll, longer, exited)


def _kill_on_hangup(reader: int, group: int) -> None:
    """Have Linux kill the group once the pipe's other end closes, as it does on `kill -9`."""
    if sys.platform == "linux":
        fcntl.fcntl(reader, fcntl.F_SETOWN, -group)
        fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)


class _Stdin(asyncio.WriteTransport):
    def __init__(self, pipe: IO[bytes], loop: asyncio.AbstractEventLoop) -> None:
        os.set_blocking(pipe.fileno(), False)
        self._pipe = pipe
        self._loop = loop
        self._unsent = bytearray()
        self._closing = False

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._unsent += data
        self._send()

    def close(self) -> None:
        self._closing = True
        if not self._unsent:
            self.abort()

    def abort(self) -> None:
        if not self._pipe.closed:
            self._loop.remove_writer(self._pipe.fileno())
            self._pipe.close()

    def get_write_buffer_size(self) -> int:
        """The bytes that the process has not read, including those that wait in the pipe."""
        waiting = b"" if self._pipe.closed else fcntl.ioctl(self._pipe, termios.FIONREAD, bytes(4))
        return len(self._unsent) + int.from_bytes(waiting, sys.byteorder)

    def _send(self) -> None:
        try:
            del self._unsent[: self._pipe.write(self._unsent) or 0]
        except BrokenPipeError:  # it stays open, to tell how much the process left unread
            self._loop.remove_writer(self._pipe.fileno())
            return
        if self._unsent:
            self._loop.add_writer(self._pipe.fileno(), self._send)
        elif self._closing:
            self.abort()
        else:
            self._loop.remove_writer(self._pipe.fileno())
