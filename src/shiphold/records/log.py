"""Append-only files of JSON lines that survive being killed in the middle of one."""

import mmap
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec

from shiphold.errors import InputError

Line = TypeVar("Line")

_DAMAGE = (msgspec.DecodeError, UnicodeDecodeError)
_BATCH_BYTES = 2**17


class Log:
    """A log open for appending."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._unwritten = bytearray()
        self._size = self._file.seek(0, os.SEEK_END)
        if self._size:  # a line that was cut off would run into the next one
            with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                self._size = content.rfind(b"\n") + 1
            self._file.truncate(self._size)

    def append(self, json: bytes) -> int:
        """Add one line, and return where it starts."""
        start = self._size
        self._unwritten += json
        self._unwritten += b"\n"
        self._size += len(json) + 1
        return start

    def flush(self) -> None:
        """Hand the lines to the operating system, where they outlive this process."""
        while self._unwritten:
            del self._unwritten[: self._file.write(self._unwritten)]

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())


def read_log(path: Path, kind: type[Line]) -> Iterator[Line]:
    """The whole lines of a log. One that does not exist has none."""
    return chain.from_iterable(read_batches(path, kind))


def read_batches(path: Path, kind: type[Line]) -> Iterator[list[Line]]:
    """The same lines, some at a time."""
    if not path.exists():
        return
    decoder, first = msgspec.json.Decoder(kind), 1
    with path.open("rb") as file:
        while data := file.read(_BATCH_BYTES) + file.readline():
            whole = data[: data.rfind(b"\n") + 1]
            try:
                batch = decoder.decode_lines(whole)
            except _DAMAGE:
                batch = list(_line_by_line(decoder, whole, path, first))
            yield batch
            if len(whole) < len(data):  # cut by a kill, or by a writer whose rest is no line
                return
            first += whole.count(b"\n")


def _line_by_line(
    decoder: msgspec.json.Decoder[Line], data: bytes, path: Path, first: int
) -> Iterator[Line]:
    for number, line in enumerate(data.split(b"\n"), first):
        try:
            yield from [decoder.decode(line)] if line.strip() else ()
        except _DAMAGE as error:
            raise InputError(f"this line is damaged: {error}", path, number) from None
