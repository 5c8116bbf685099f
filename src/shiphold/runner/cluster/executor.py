"""Makes a worker's attempts, many at once on one loop, and sends them back to be written."""

import asyncio
from collections.abc import Callable, Iterator

from shiphold.errors import ShipholdError
from shiphold.records.attempt import Attempt, Transcript, key_of
from shiphold.records.privacy.lines import scrubbed
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.attempt import Attempts
from shiphold.runner.cluster.messages import Answer, Close, Made, Make, Order
from shiphold.runner.hooks import HookFailed
from shiphold.runner.rig import Rig
from shiphold.sandbox.orders import serve_orders
from shiphold.sandbox.watchdog import Watchdog


class Executor:
    """It grades and scrubs too: the checks must see what was said, and only it knows its keys."""

    def __init__(
        self, rig: Rig, secrets: Secrets, grading: int, send: Callable[[Answer], None]
    ) -> None:
        self._rig, self._secrets, self._grading, self._send = rig, secrets, grading, send
        self._cases = {case.id: case for case in rig.suite.cases}
        self._paces = rig.paces()
        self._said: dict[Make, Transcript] = {}
        self._made: dict[Make, Made] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.closing: Order | None = None

    async def serve(self, orders: Iterator[Order], ended: asyncio.Event) -> None:
        with Watchdog() as watchdog:
            attempts = Attempts(self._rig, self, watchdog, self._grading)
            await serve_orders(orders, lambda order: self._start(order, attempts, ended), ended)
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await self._rig.close()

    def add_transcript(self, transcript: Transcript) -> int:
        self._said[Make(*key_of(transcript))] = scrubbed(transcript, self._secrets)
        return 0

    def add_attempt(self, attempt: Attempt, detail: str | None) -> Attempt:
        key, pause = Make(*key_of(attempt)), self._paces[attempt.variant].paused_for
        clean = scrubbed(attempt, self._secrets), detail and self._secrets.scrub_text(detail)
        self._made[key] = Made(self._said.pop(key), *clean, pause)
        return attempt

    def _start(self, order: Order, attempts: Attempts, ended: asyncio.Event) -> None:
        if isinstance(order.work, Close):
            self.closing = order
            return ended.set()
        self._tasks.add(task := asyncio.create_task(self._answer(order, attempts)))
        return task.add_done_callback(self._tasks.discard)

    async def _answer(self, order: Order, attempts: Attempts) -> None:
        try:
            if isinstance(work := order.work, Make):
                entrant, case = self._rig.entrants[work.variant], self._cases[work.case]
                await attempts.make(entrant, case, work.trial, work.attempt)
                return self._send(Answer(order.id, made=self._made.pop(work)))
            await attempts.set_up()
            return self._send(Answer(order.id))
        except Exception as error:  # the driver would otherwise wait for ever
            cause = str(error) if isinstance(error, ShipholdError | HookFailed) else repr(error)
            return self._send(Answer(order.id, self._secrets.scrub_text(cause)))
