"""Reused threads that nothing ever waits for, so that a hung function hangs only itself."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from shiphold.sandbox.interruption import Interrupted, interrupt_thread

Ending = tuple[Any, BaseException | None]
"""What a function returned, and what it raised."""


class Job:
    """A function on its way through a thread."""

    def __init__(self, work: Callable[[], Any], deliver: Callable[[Ending], object]) -> None:
        self.deliver = deliver
        self.abandoned = False
        self._work = work
        self._thread: int | None = None
        self._lock = threading.Lock()

    def run(self) -> Ending:
        try:
            self._thread = threading.get_ident()
            return None if self.abandoned else self._work(), None
        except BaseException as error:
            return None, error
        finally:
            with self._lock:
                self._thread = None

    def abandon(self) -> None:
        with self._lock:
            self.abandoned = True
            if self._thread is not None:
                interrupt_thread(self._thread)


class Threads:
    """A pool of daemon threads that grows whenever none is idle."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[Job | None]] = []
        self._closed = False
        self._lock = threading.Lock()

    def start(self, work: Callable[[], Any], deliver: Callable[[Ending], object]) -> Job:
        """Run `work` in a thread, which then hands the ending to `deliver`."""
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            self._grow(inbox)
        inbox.put(job := Job(work, deliver))
        return job

    async def call(self, work: Callable[[], Any]) -> Ending:
        """Run `work` in a thread. Cancelling this interrupts the thread and leaves it behind."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Ending] = loop.create_future()
        job = self.start(work, lambda ending: notify(loop, settle, future, ending))
        try:
            return await future
        except asyncio.CancelledError:
            job.abandon()
            raise

    def close(self) -> None:
        """Let the idle threads go now, and the busy ones when they finish."""
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
        for inbox in idle:
            inbox.put(None)

    def _grow(self, inbox: SimpleQueue[Job | None]) -> None:
        try:
            threading.Thread(target=self._serve, args=[inbox], name="shiphold", daemon=True).start()
        except RuntimeError as error:  # no room for its stack, or a cap on threads
            raise MemoryError from error

    def _serve(self, inbox: SimpleQueue[Job | None]) -> None:
        with suppress(Interrupted):
            while job := inbox.get():
                ending = job.run()
                if job.abandoned:
                    return  # an interruption may still be on its way, and must hit no other job
                self._rest(inbox)
                job.deliver(ending)

    def _rest(self, inbox: SimpleQueue[Job | None]) -> None:
        with self._lock:
            if self._closed:
                inbox.put(None)
            else:
                self._idle.append(inbox)


def notify(loop: asyncio.AbstractEventLoop, callback: Callable[..., object], *args: Any) -> None:
    """Call back on the loop from any thread, unless the loop has closed meanwhile."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(callback, *args)


def settle(future: asyncio.Future[Any], result: object = None) -> None:
    """Give the future its result, unless it was cancelled or settled first."""
    if not future.done():
        future.set_result(result)
