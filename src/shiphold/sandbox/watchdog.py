"""Time limits that cost almost nothing for each call, and hold when a call blocks the loop.

Limits are measured on a clock that stands still while the loop is blocked. A thread finds out when
that is, and takes the lost time from the one call that is to blame.
"""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from msgspec import Struct

from shiphold.sandbox.interruption import STOPPING, interrupter
from shiphold.sandbox.threads import notify, settle

T = TypeVar("T")
Task = asyncio.Task[Any]

_TICK = 0.02
_LATE_TICK = 0.2
"""A tick this late means that the whole interpreter stood still."""
_PATIENCE = 0.1
"""How long an overdue task must block before it is interrupted, so that brief work never is."""
_GRACE = 1.0
"""How long a cancelled task has to clean up."""
_BACKSTOP = 100
"""How many times its limit a call may take once another process keeps its time."""

_RUNNING: ContextVar["Watchdog"] = ContextVar("shiphold.watchdog")


class TimedOut(Exception):
    """A call ran out of time."""


class _Call(Struct):
    over: asyncio.Future[None]
    deadline: float
    patience: float
    """How long one of its tasks may block the loop at a stretch."""

    async def finish(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Tells the waiter itself, which saves the turn of the loop that a callback would take."""
        has_result = True
        try:
            return await coroutine
        except asyncio.CancelledError:
            has_result = False  # it was interrupted, or cancelled itself, and waits out its time
            raise
        finally:
            if has_result and not self.over.done():
                self.over.set_result(None)


class Watchdog:
    """Keeps the time limits of one running loop."""

    def __enter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._calls: dict[Task, _Call] = {}
        self._strays: WeakKeyDictionary[Task, _Call] = WeakKeyDictionary()
        """Tasks that a call started, and calls' own tasks once they were cancelled."""
        self._stalled = 0.0
        self._answered = True
        self._blocker: Task | None = None
        self._blocked_for = 0.0
        self._stopping = STOPPING.get(threading.Event())
        with ExitStack() as exits:
            self._interrupt = exits.enter_context(interrupter(self._is_still_blocking))
            exits.callback(_RUNNING.reset, _RUNNING.set(self))
            self._follow_new_tasks(exits)
            self._start_ticking(exits)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    async def within(self, seconds: float, coroutine: Coroutine[Any, Any, T]) -> T:
        """The coroutine's result. Raises TimedOut, having cancelled it, when it takes longer."""
        call = _Call(self._loop.create_future(), monotonic() - self._stalled + seconds, seconds)
        task = asyncio.Task(call.finish(coroutine), loop=self._loop)
        self._calls[task] = call
        try:
            await call.over
        except asyncio.CancelledError:
            task.add_done_callback(lambda _: coroutine.close())  # it may never have been started
            await self._cancel(task)
            raise
        if task.done() and not task.cancelled() and monotonic() - self._stalled < call.deadline:
            del self._calls[task]
            return task.result()
        await self._cancel(task)
        raise TimedOut(f"no answer within {seconds:g} s")

    async def _cancel(self, task: Task) -> None:
        self._strays[task] = self._calls[task]
        self._calls.pop(task).patience = _GRACE
        task.add_done_callback(_discard_result)
        if task.cancel():
            await asyncio.wait([task], timeout=_GRACE)
            task.cancel()

    def _owner(self, task: Task | None) -> _Call | None:
        return None if task is None else self._calls.get(task) or self._strays.get(task)

    def _follow_new_tasks(self, exits: ExitStack) -> None:
        """A call answers for the tasks that it starts, as `gather` and `wait_for` do."""

        def create(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> Task:
            task = asyncio.Task(coroutine, loop=loop, **options)
            if call := self._owner(asyncio.current_task(loop)):
                self._strays[task] = call
            return task

        exits.callback(self._loop.set_task_factory, self._loop.get_task_factory())
        self._loop.set_task_factory(create)

    def _start_ticking(self, exits: ExitStack) -> None:
        closed = threading.Event()
        thread = threading.Thread(target=self._watch, args=[closed], name="watchdog", daemon=True)
        thread.start()
        exits.callback(thread.join)
        exits.callback(closed.set)

    def _watch(self, closed: threading.Event) -> None:
        last = monotonic()
        while not closed.wait(_TICK):
            now = monotonic()
            self._tick(now - last)
            self._expire(now - self._stalled)
            last = now

    def _tick(self, elapsed: float) -> None:
        task = asyncio.current_task(self._loop)
        if task is None:  # an idle loop is slow to answer when threads keep the interpreter busy
            self._stalled += max(0.0, elapsed - _LATE_TICK)
        elif not self._answered or elapsed > _LATE_TICK:
            self._stalled += elapsed
            self._blame(task, elapsed)
        if self._answered:
            self._answered = False
            notify(self._loop, self._answer)

    def _answer(self) -> None:
        self._answered = True
        self._blocker = None

    def _expire(self, clock: float) -> None:
        for call in self._calls.copy().values():
            if call.deadline <= clock and not call.over.done():
                call.patience = min(call.patience, _PATIENCE)
                notify(self._loop, settle, call.over)

    def _blame(self, task: Task, elapsed: float) -> None:
        self._blocked_for = self._blocked_for + elapsed if task is self._blocker else 0.0
        self._blocker = task
        if call := self._owner(task):
            call.deadline -= elapsed
            is_due = self._stopping.is_set() or call.deadline <= monotonic() - self._stalled
            patience = _PATIENCE if self._stopping.is_set() else call.patience
            if is_due and self._blocked_for >= patience:
                self._blocked_for = -_GRACE  # time to clean up before the next interruption
                self._interrupt()

    def _is_still_blocking(self) -> bool:
        task = asyncio.current_task(self._loop)
        return task is self._blocker and self._blocked_for < 0 and self._owner(task) is not None


def hand_over_limit() -> float:
    """The seconds that the current call has, which it now sees to by raising TimedOut itself."""
    call = _RUNNING.get()._owner(asyncio.current_task())
    assert call is not None, "only a call has a limit"
    call.deadline += _BACKSTOP * (call.patience + _GRACE)
    return call.patience


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Time that the current call, if there is one, is not charged. The block keeps its own."""
    watchdog = _RUNNING.get(None)
    if watchdog is None or (call := watchdog._owner(asyncio.current_task())) is None:
        yield
        return
    paused = monotonic()
    deadline, call.deadline = call.deadline, float("inf")
    try:
        yield
    finally:
        call.deadline = deadline + monotonic() - paused


def _discard_result(task: Task) -> None:
    """Reading the exception keeps asyncio from logging it."""
    if not task.cancelled():
        task.exception()
