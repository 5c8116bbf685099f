"""The driver's end of one worker."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from typing import Any, TypeVar

import msgspec
from distributed import Client

from shiphold import values
from shiphold.runner.cluster.messages import Answer, Order, SetUp, Work
from shiphold.runner.cluster.pipe import Pipe

T = TypeVar("T")

_SILENCE_SECONDS = 60.0
DYING_SECONDS = 2.0
"""When a whole machine is shut down, its executors and workers end up to this far apart."""

_decode = msgspec.json.Decoder(Answer).decode


class Refused(Exception):
    """The worker did not do what it was asked."""


class Gone(Refused):
    """The worker will answer nothing more."""


class ExecutorEnded(Gone):
    """The worker lives, so it was the user's code that ended the executor."""


class Link:
    """Starts `module` on the worker. Orders and answers travel in batches, so many can be out."""

    def __init__(self, client: Client, address: str, module: str) -> None:
        self.address = address
        self.is_ready = False
        self.unanswered: list[Work] = []
        """Once it is gone: the work that it had."""
        self._ids = count()
        self._waiting: dict[int, tuple[Work, asyncio.Future[Answer | None]]] = {}
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._end: Gone | None = None
        self._carrier = asyncio.create_task(self._carry(client, module))

    @property
    def load(self) -> int:
        return len(self._waiting)

    async def ask(self, work: Work) -> Answer:
        answer: Answer | None = None
        number = next(self._ids)
        if self._end is None:
            self._outbox.put_nowait(values.encode(Order(number, work)) + b"\n")
            _, waiter = self._waiting[number] = work, asyncio.get_running_loop().create_future()
            answer = await waiter
        if answer is None:
            raise type(self._end or Gone())(str(self._end))
        if answer.refusal is not None:
            raise Refused(answer.refusal)
        if isinstance(work, SetUp):
            self.is_ready = self._end is None
        return answer

    def drop(self, end: Gone) -> None:
        self._end, self.is_ready = self._end or end, False
        self._carrier.cancel()
        self.unanswered += [work for work, _ in self._waiting.values()]
        for number in list(self._waiting):
            self._settle(number, None)

    async def _carry(self, client: Any, module: str) -> None:
        try:
            await self._require_same_version(client)
            pipe = await timely(client.submit(Pipe, actor=True, workers=[self.address], pure=False))
            await timely(pipe.start(module))
            async with asyncio.TaskGroup() as both_ways:
                both_ways.create_task(self._send(pipe))
                both_ways.create_task(self._receive(pipe))
        except* Exception as errors:  # Dask passes on whatever went wrong at the other end
            error = errors.exceptions[0]
            self.drop(error if isinstance(error, Gone) else Gone(f"it does not answer: {error!r}"))

    async def _require_same_version(self, client: Any) -> None:
        """Asked with none of shiphold's code, which the worker may lack."""
        asking = client.run(version, "shiphold", workers=[self.address], on_error="return")
        theirs, ours = (await timely(asking))[self.address], version("shiphold")
        if theirs != ours:
            raise Gone(f"it needs shiphold {ours}, and reports: {theirs}")

    async def _send(self, pipe: Any) -> None:
        while first := await self._outbox.get():
            rest = (self._outbox.get_nowait() for _ in range(self._outbox.qsize()))
            await timely(pipe.send(b"".join([first, *rest])))

    async def _receive(self, pipe: Any) -> None:
        unfinished = b""
        while not isinstance(data := await timely(pipe.receive()), int):
            *lines, unfinished = (unfinished + data).split(b"\n")
            for line in lines:
                with suppress(*values.NOT_JSON):  # printed as the interpreter started
                    answer = _decode(line)
                    self._settle(answer.id, answer)
        await asyncio.sleep(DYING_SECONDS)
        await timely(pipe.receive())
        raise ExecutorEnded(f"the agent's process ended with status {data}. See the worker's log")

    def _settle(self, number: int, answer: Answer | None) -> None:
        _, waiter = self._waiting.pop(number, (None, None))
        if waiter and not waiter.done():
            waiter.set_result(answer)


async def timely(call: Awaitable[T]) -> T:
    async with asyncio.timeout(_SILENCE_SECONDS):
        return await call
