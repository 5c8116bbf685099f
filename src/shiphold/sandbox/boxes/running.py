"""A command that has started in a sandbox."""

import asyncio
from collections.abc import AsyncIterator

from msgspec.structs import replace

from shiphold.sandbox.boxes.engine import Engine
from shiphold.sandbox.process import Finished, Process

MAX_STREAM_BYTES = 64 * 2**20


class Running:
    """It is ended, as `flooded`, once 16 MiB of its stdout wait to be read."""

    def __init__(self, process: Process, engine: Engine) -> None:
        self._process = process
        self._broken_limit: str | None = None
        self._flooded = False
        self._guard = asyncio.create_task(self._keep_limits(engine))

    @property
    def stdout(self) -> bytes:
        """What it has written so far, less what `lines` has taken."""
        return bytes(self._process.stdout)

    async def lines(self, most_bytes: int = MAX_STREAM_BYTES) -> AsyncIterator[bytes]:
        """Each line of stdout as it comes. Beyond `most_bytes` in all, the command is ended."""
        process, is_over = self._process, False
        while not is_over:
            await self._until_a_line()
            is_over = process.has_exited()
            *lines, process.stdout = process.stdout.split(b"\n")
            if is_over and process.stdout:
                lines.append(process.stdout)
            for line in lines:
                if (most_bytes := most_bytes - len(line) - 1) < 0:
                    self._flooded = True
                    process.close()
                    return
                yield bytes(line)

    async def first_line(self) -> Finished:
        """As if it had ended well after that line. Without a whole line, how it did end."""
        await self._until_a_line()
        line, end, _ = self.stdout.partition(b"\n")
        return Finished(0, line, "") if end else await self.finish()

    async def finish(self) -> Finished:
        """Wait for its end. One that a signal ended has the status 128 plus the signal's number."""
        finished = await self._process.finish()
        if self._broken_limit:
            return replace(finished, status=137, stderr=self._broken_limit)
        return replace(finished, flooded=True) if self._flooded else finished

    def close(self) -> None:
        self._guard.cancel()

    async def _until_a_line(self) -> None:
        process = self._process
        await process.until(lambda: b"\n" in process.stdout or process.has_exited())
        if process.has_exited():
            await process.finish()  # which waits for what is still in the pipe

    async def _keep_limits(self, engine: Engine) -> None:
        self._broken_limit = await engine.guard(self._process)
        if self._broken_limit:
            self._process.close()
