"""Reads the `.env` files from which an agent may load variables that shiphold was not given."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

ENV_FILES = (".env", ".env.*", "*.env")
_IS_ENV_FILE = re.compile("|".join(map(translate, ENV_FILES))).match
_IS_TEMPLATE = re.compile("example|sample|template").search
_IS_FOREIGN = re.compile(r"\.|(node_modules|site-packages|venv|__pycache__)$").match
_MOST_BYTES, _MOST_FOLDERS = 1 << 20, 2000


def variables_near(folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """From these folders, those above them, and the rest of any git repository that holds them."""
    whole = [folder.resolve() for folder in folders]
    near = dict.fromkeys(each for start in whole for each in (start, *start.parents))
    files = [file for folder in near for file in _listing(folder)[0]]
    files += (
        file for root in near if os.path.lexists(root / ".git") for file in _files_below(root)
    )
    for file in dict.fromkeys(files):
        with suppress(OSError):  # then the agent cannot read it either
            yield from _variables(file)


@lru_cache
def _files_below(root: Path) -> list[Path]:
    files: list[Path] = []
    queue = [root]
    for folder in queue:  # which grows, so that the shallowest come first
        found, inner = _listing(folder)
        files += found
        queue += (folder / name for name in inner[: _MOST_FOLDERS - len(queue)])
    return files


def _listing(folder: Path) -> tuple[list[Path], list[str]]:
    """Its `.env` files, and the names of the project's own folders in it."""
    _, inner, names = next(os.walk(folder), ("", [], []))
    own = [name for name in filter(_IS_ENV_FILE, names) if not _IS_TEMPLATE(name)]
    return [folder / name for name in sorted(own)], sorted(n for n in inner if not _IS_FOREIGN(n))


def _variables(file: Path) -> Iterator[tuple[str, str]]:
    from dotenv.parser import parse_stream

    if file.is_file():
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            lines = parse_stream(io.StringIO(stream.read(_MOST_BYTES)))
        yield from ((line.key, line.value) for line in lines if line.key and line.value)
