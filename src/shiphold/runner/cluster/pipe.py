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
    """The standard streams of a hand. Its input ends when Dask drops the actor, or dies."""

    async def start(self, module: str) -> None:
        argv = sys.executable, "-P", "-m", module
        self._hand = hand = await asyncio.create_subprocess_exec(
            *argv, stdin=PIPE, stdout=PIPE, limit=_CHUNK, start_new_session=True
        )
        assert hand.stdin is not None
        assert hand.stdout is not None
        self._input, self._output = hand.stdin, hand.stdout
        weakref.finalize(self, notify, asyncio.get_running_loop(), hand.stdin.close)

    async def send(self, data: bytes) -> None:
        self._input.write(data)

    async def receive(self) -> bytes | int:
        """What the hand has written, which may be nothing, or else its exit status."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                return await self._output.read(_CHUNK) or await self._hand.wait()
        return b"" if self._hand.returncode is None else self._hand.returncode
