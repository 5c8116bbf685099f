"""Clearing up that takes place even if shiphold is killed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

_WAIT = 'read order; [ "$order" = leave ] || exec "$@"'
# Once it is renamed, nothing that still writes there can find it.
_REMOVE = 'mv "$1" "$1~"; rm -rf "$1~" || { chmod -R u+rwx "$1~"; rm -rf "$1~"; }'
_PATIENCE_SECONDS = 60

REMOVE_FOLDER = ("sh", "-c", _REMOVE, "janitor")


class Janitor:
    """A process that runs a command when it is told to, or when shiphold is gone."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._process = Popen(
            ["sh", "-c", _WAIT, "janitor", *argv],
            bufsize=0,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )

    def tell(self, *, is_needed: bool) -> None:
        assert self._process.stdin is not None
        with self._process.stdin as orders, suppress(BrokenPipeError):
            orders.write(b"work\n" if is_needed else b"leave\n")

    async def finish(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.to_thread(self._process.wait), _PATIENCE_SECONDS)
