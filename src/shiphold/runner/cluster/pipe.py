"""The Dask actor: all of shiphold that runs in a worker's own process."""

import asyncio
import sys
import weakref
from contextlib import suppress
from subprocess import PIPE

from shiphold.sandbox.threads import notify

_POLL_SECONDS = 1.0
_CHUNK = 2**22


class Pipe:
    """The standard streams of an executor. Its input ends when Dask drops the actor, or dies."""

    async def start(self, module: str) -> None:
        argv = sys.executable, "-P", "-m", module
        self._executor = executor = await asyncio.create_subprocess_exec(
            *argv, stdin=PIPE, stdout=PIPE, limit=_CHUNK, start_new_session=True
        )
        assert executor.stdin is not None
        assert executor.stdout is not None
        self._input, self._output = executor.stdin, executor.stdout
        weakref.finalize(self, notify, asyncio.get_running_loop(), executor.stdin.close)

    async def send(self, data: bytes) -> None:
        self._input.write(data)

    async def receive(self) -> bytes | int:
        """What the executor has written, which may be nothing, or else its exit status."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                return await self._output.read(_CHUNK) or await self._executor.wait()
        return b"" if self._executor.returncode is None else self._executor.returncode
