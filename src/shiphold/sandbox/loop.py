"""An event loop of shiphold's own, which stops on request and closes whatever is left on it."""

import asyncio
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, TypeVar, cast

from shiphold.errors import ShipholdError
from shiphold.sandbox.interruption import STOPPING, Aborted, handling, takes_signals
from shiphold.sandbox.threads import Ending, Threads, notify

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

T = TypeVar("T")
R = TypeVar("R")
Main = Callable[[asyncio.Event], Coroutine[Any, Any, T]]

_CLEANUP_SECONDS = 0.25
_POLL_SECONDS = 0.1
_YIELD_EVERY = 256


def run_to_end(coroutine_function: Main[T]) -> T:
    """Run `coroutine_function(interrupts)` on a fresh loop and return its result.

    Ctrl-C, SIGTERM and SIGHUP set the event. A second Ctrl-C raises KeyboardInterrupt.
    """
    run = _Run(coroutine_function)
    with ExitStack() as exits:
        for number in _stop_signals() if takes_signals() else ():
            exits.enter_context(handling(number, run.interrupt))
        return run.here() if asyncio._get_running_loop() is None else run.in_thread()


def run_whole(work: Callable[[], Coroutine[Any, Any, T]], if_interrupted: str) -> T:
    """For work of which a part is no result. An interrupt cancels it, and raises this message."""

    async def main(interrupts: asyncio.Event) -> T:
        result = await unless_interrupted(work(), interrupts)
        if interrupts.is_set():
            raise ShipholdError(if_interrupted)
        return cast(T, result)

    return run_to_end(main)


async def unless_interrupted(work: Coroutine[Any, Any, T], interrupts: asyncio.Event) -> T | None:
    """The result of the work, or None once it has been cancelled for an interrupt."""
    if interrupts.is_set():
        work.close()
        return None
    task, waiter = asyncio.create_task(work), asyncio.create_task(interrupts.wait())
    waiter.add_done_callback(lambda _: task.cancel())
    await asyncio.wait([task])
    waiter.cancel()
    try:
        return None if task.cancelled() else task.result()
    except ExceptionGroup as group:  # from a group of workers, which all met the same fault
        raise group.exceptions[0] from None


async def for_each(items: Iterator[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """Start the work on each item in order, on at most `at_once` of them at a time."""

    async def serve() -> None:
        for done, item in enumerate(items, 1):
            await work(item)
            if done % _YIELD_EVERY == 0:  # the work may never wait, and Ctrl-C must be heard
                await asyncio.sleep(0)

    async with asyncio.TaskGroup() as workers:
        for _ in range(at_once):
            workers.create_task(serve())


class _Run(Generic[T]):
    def __init__(self, main: Main[T]) -> None:
        self._main = main
        self._loop = new_event_loop()
        self._executor = _DaemonExecutor()
        self._loop.set_default_executor(self._executor)
        self._interrupts = asyncio.Event()
        self._stopping = threading.Event()
        self._context = copy_context()
        self._context.run(STOPPING.set, self._stopping)

    def here(self) -> T:
        try:
            return self._complete(self._main(self._interrupts))
        finally:
            self._close()

    def in_thread(self) -> T:
        future = self._executor.submit(self.here)
        while not future.done():
            try:
                wait([future], _POLL_SECONDS)  # Windows cannot interrupt an endless wait
            except KeyboardInterrupt:
                self._interrupt_from_outside()
        return future.result()

    def interrupt(self, number: int, *_: object) -> None:
        if self._stopping.is_set() and number == signal.SIGINT:
            raise Aborted
        self._stopping.set()
        notify(self._loop, self._interrupts.set)

    def _interrupt_from_outside(self) -> None:
        if self._stopping.is_set():
            notify(self._loop, self._cancel_all)
        self.interrupt(signal.SIGINT)

    def _complete(self, coroutine: Coroutine[Any, Any, R]) -> R:
        task = self._loop.create_task(coroutine, context=self._context)
        task.add_done_callback(lambda _: self._loop.stop())
        while not task.done():
            try:
                self._loop.run_forever()
            except Aborted:
                raise
            except (SystemExit, KeyboardInterrupt):
                pass  # asyncio stops the loop when any task raises these, and an agent's task may
        return task.result()

    def _cancel_all(self) -> None:
        for task in asyncio.all_tasks(self._loop):
            task.cancel()

    def _close(self) -> None:
        self._loop.set_exception_handler(lambda *_: None)
        self._cancel_all()
        try:
            self._complete(self._wind_down())
        finally:
            for task in asyncio.all_tasks(self._loop):
                _keep_forever(task)
            self._loop.close()

    async def _wind_down(self) -> None:
        if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(tasks, timeout=_CLEANUP_SECONDS)
        generators = asyncio.create_task(self._loop.shutdown_asyncgens())
        await asyncio.wait([generators], timeout=_CLEANUP_SECONDS)


def _keep_forever(task: asyncio.Task[Any]) -> None:
    """Collecting a task resumes it once more, and one that swallows everything would spin."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(task))


def _stop_signals() -> Iterator[signal.Signals]:
    yield from (signal.SIGINT, signal.SIGTERM)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        yield signal.SIGHUP


class _DaemonExecutor(ThreadPoolExecutor):
    """Has no cap and joins nothing. It inherits only because asyncio insists on the type."""

    def __init__(self) -> None:
        self._pool = Threads()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        self._pool.start(partial(fn, *args, **kwargs), partial(_resolve, future))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pool.close()


def _resolve(future: Future[Any], ending: Ending) -> None:
    result, error = ending
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)
