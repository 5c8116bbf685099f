"""Long-lived processes that take a request on one line and reply on another.

Only order ties a reply to its request, so a process is kept only while it is plainly in step.
"""

import asyncio
from collections import deque

from shiphold.exchange import MAX_REPLY_BYTES, Outcome, Reply, parse_reply
from shiphold.sandbox.process import Finished, Process
from shiphold.sandbox.workspace import Arguments, Workspace

_PROBATION_SECONDS = 0.02
"""How long a process must stay quiet after its first reply, before it is given a second request."""
_EXIT_SECONDS = 1.0


class LinePool:
    def __init__(self, argv: Arguments, workspace: Workspace) -> None:
        self._argv = argv
        self._workspace = workspace
        self._idle: deque[Process] = deque()

    async def ask(self, line: bytes) -> Reply | Finished:
        """The reply, or the end of a process that gave none. Raises OSError if none can start."""
        while self._idle:
            process = self._idle.popleft()
            if _has_stirred(process):
                process.close()
                continue
            answer, was_read = await self._exchange(process, line, probation=0.0)
            if was_read:  # otherwise it died or spoke while idle, and the request is untouched
                return answer
        process = await self._workspace.start(self._argv)
        answer, _ = await self._exchange(process, line, _PROBATION_SECONDS)
        return answer

    async def close(self) -> None:
        processes, self._idle = self._idle, deque()
        try:
            for process in processes:
                process.stdin.close()
            await asyncio.gather(
                *(each.until(each.has_exited, _EXIT_SECONDS) for each in processes)
            )
        finally:
            for process in processes:
                process.close()

    async def _exchange(
        self, process: Process, line: bytes, probation: float
    ) -> tuple[Reply | Finished, bool]:
        """The answer, and whether the process had read any of the line by then."""
        in_step = False
        try:
            process.stdin.write(line)
            answer = await _next_answer(process)
            unread = process.stdin.get_write_buffer_size()
            if probation:
                await process.until(lambda: _has_stirred(process), probation)
            in_step = not unread and _is_sound(answer) and not _has_stirred(process)
            return answer, unread < len(line)
        finally:
            if in_step:
                self._idle.append(process)
            else:
                process.close()


async def _next_answer(process: Process) -> Reply | Finished:
    await process.until(lambda: b"\n" in process.stdout or process.has_exited())
    if process.has_exited() or len(process.stdout) > MAX_REPLY_BYTES:
        finished = await process.finish()
        if finished.flooded or b"\n" not in finished.stdout:
            return finished
    line, _, process.stdout = process.stdout.partition(b"\n")
    return parse_reply(bytes(line))


def _has_stirred(process: Process) -> bool:
    return bool(process.stdout) or process.has_exited()


def _is_sound(answer: Reply | Finished) -> bool:
    """A JSON log line reads as a reply that says nothing, and the real one may still follow."""
    if isinstance(answer, Finished) or answer.outcome in (Outcome.UNPARSEABLE, Outcome.NO_OUTPUT):
        return False
    return answer.outcome != Outcome.OK or answer.output is not None or bool(answer.tool_calls)
