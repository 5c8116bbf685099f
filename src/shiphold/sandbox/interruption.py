"""Exceptions that shiphold raises inside users' code to stop it."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

_PULSE_SECONDS = 0.05

STOPPING: ContextVar[threading.Event] = ContextVar("shiphold.stopping")
"""Set once the user has asked to stop. Unlike the loop's event, it works while that is blocked."""


class Interrupted(asyncio.CancelledError):
    """A cancellation for code that does not await. `except Exception` lets it through."""


class Aborted(KeyboardInterrupt):
    """A second Ctrl-C, as opposed to a KeyboardInterrupt that a user's function raised itself."""


def interrupt_thread(thread: int) -> None:
    """Raise Interrupted in that thread when it next runs Python code."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread), ctypes.py_object(Interrupted)
    )


def takes_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def handling(number: int, handler: Callable[..., None]) -> Iterator[None]:
    previous = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, signal.SIG_IGN)  # drops one that is still on its way
        signal.signal(number, previous or signal.SIG_DFL)


@contextmanager
def interrupter(is_wanted: Callable[[], bool]) -> Iterator[Callable[[], None]]:
    """A function with which another thread raises Interrupted in this one.

    It sends a signal where it can, since that also breaks off a sleep, a read or a regex.
    """

    def on_signal(*_: object) -> None:
        if is_wanted():
            raise Interrupted

    thread = threading.get_ident()
    if sys.platform != "win32" and takes_signals():
        with handling(signal.SIGURG, on_signal), _pulsing():
            yield partial(signal.pthread_kill, thread, signal.SIGURG)
    else:
        yield partial(interrupt_thread, thread)


@contextmanager
def _pulsing() -> Iterator[None]:
    """Let other threads run during a regex, which gives way only to a signal handler.

    The timer counts processor time, so it wakes nothing, and leaves SIGALRM to the user.
    """
    with handling(signal.SIGVTALRM, lambda *_: None):
        signal.siginterrupt(signal.SIGVTALRM, False)
        previous = signal.setitimer(signal.ITIMER_VIRTUAL, _PULSE_SECONDS, _PULSE_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, *previous)
