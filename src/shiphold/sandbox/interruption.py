"""Exceptions that shiphold raises inside users' code to stop it."""

import asyncio
import threading
from contextvars import ContextVar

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
