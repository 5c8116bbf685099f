"""Reads the `.env` files from which an agent may load variables that shiphold was not given."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

ENV_FILES = (".env", ".env.*", "*.env")
_TEMPLATES = ("*example*", "*sample*", "*template*")
_MOST_BYTES = 1 << 20


def variables_near(folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """From these folders and all above them, which is where dotenv libraries look."""
    whole = [folder.resolve() for folder in folders]
    for folder in dict.fromkeys(each for start in whole for each in (start, *start.parents)):
        for file in _files_in(folder):
            with suppress(OSError):  # then the agent cannot read it either
                yield from _variables(file)


def _files_in(folder: Path) -> Iterator[Path]:
    for pattern in ENV_FILES:
        files = sorted(folder.glob(pattern))
        yield from (f for f in files if not any(fnmatch(f.name, each) for each in _TEMPLATES))


def _variables(file: Path) -> Iterator[tuple[str, str]]:
    from dotenv.parser import parse_stream

    if file.is_file():
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            lines = parse_stream(io.StringIO(stream.read(_MOST_BYTES)))
        yield from ((line.key, line.value) for line in lines if line.key and line.value)
