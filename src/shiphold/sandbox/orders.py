"""For a process of shiphold's own that runs users' code, and takes orders on its stdin."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import TypeVar

import msgspec

from shiphold import values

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
