"""Small versioned files that people commit: a ledger that grows, and a record replaced whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

import filelock
import msgspec

from shiphold.formats.stored import Stored as Stored
from shiphold.formats.stored import decode_stored, is_torn, read_stored_lines
from shiphold.records.gitignore import ignored_by_git

S = TypeVar("S", bound=msgspec.Struct)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only writer of `path`, among processes. The lock may be taken again while held."""
    locks = ignored_by_git(path.parent / ".locks")
    with filelock.FileLock(locks.resolve() / path.name, is_singleton=True):
        yield


def write_whole(path: Path, content: bytes) -> None:
    """Readers, and a crash, see either the old content or the new."""
    with locked(path):
        draft = path.parent / ".locks" / f"{path.name}.draft"
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


class Record(Generic[S]):
    """A JSON file that holds one value."""

    def __init__(self, path: Path, kind: type[S]) -> None:
        self.path = path
        self._kind = kind

    def read(self) -> S | None:
        if not self.path.exists():
            return None
        return decode_stored(self.path.read_bytes(), self._kind, self.path)

    def write(self, value: S) -> None:
        write_whole(self.path, msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


class Ledger(Generic[S]):
    """A JSON Lines file. Each line names its format, so branches merge line by line."""

    def __init__(self, path: Path, kind: type[S]) -> None:
        self.path = path
        self._kind = kind

    def __iter__(self) -> Iterator[S]:
        return read_stored_lines(self.path, self._kind)

    def append(self, *values: S) -> None:
        """The lines are on the disk when this returns."""
        lines = b"".join(msgspec.json.encode(value) + b"\n" for value in values)
        with locked(self.path), self.path.open("a+b") as file:
            if last := _unended_line(file):
                if is_torn(last):
                    file.truncate(file.tell() - len(last))
                else:
                    lines = b"\n" + lines
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())


def _unended_line(file: BinaryIO) -> bytes:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - 1))
    if file.read() in (b"", b"\n"):
        return b""
    file.seek(0)
    return file.read().rpartition(b"\n")[2]
