"""The child's end of a pipe: a process that runs users' code on orders, a JSON line each."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from queue import SimpleQueue
from typing import TypeVar

import msgspec

from shiphold import values
from shiphold.sandbox.threads import notify

T = TypeVar("T")


def take_orders(kind: type[T], exit_seconds: float) -> tuple[Iterator[T], Callable[[object], None]]:
    """The orders, and a function that answers. Once they end, the process has that long left.

    The user's code is left with an empty stdin, and what it prints goes to stderr.
    """
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    answers.write(b"\n")  # ends whatever was printed as the interpreter started
    inbox: SimpleQueue[T | None] = SimpleQueue()

    def read() -> None:
        try:
            for line in requests:
                inbox.put(msgspec.json.decode(line, type=kind))
        finally:  # shiphold is done or dead, and the agent may be hanging
            inbox.put(None)
            threading.Event().wait(exit_seconds)
            os._exit(0)

    def send(answer: object) -> None:
        answers.write(values.encode(answer) + b"\n")
        answers.flush()

    threading.Thread(target=read, daemon=True).start()
    return iter(inbox.get, None), send


async def serve_orders(
    orders: Iterator[T], start: Callable[[T], None], ended: asyncio.Event
) -> None:
    """Start each order on the running loop, until there are no more or `ended` is set."""
    loop = asyncio.get_running_loop()

    def relay() -> None:
        for order in orders:
            notify(loop, start, order)
        notify(loop, ended.set)

    # Calls find the watchdog in their context, which a new thread would not pass on.
    threading.Thread(target=copy_context().run, args=[relay], daemon=True).start()
    await ended.wait()
