"""JSON files in a zip archive that may be damaged, or made to fill memory."""

import json
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from shiphold.errors import InputError
from shiphold.formats.documents import Document
from shiphold.formats.json_stream import MAX_PART, TOO_LARGE, is_crowded

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_RATIO = 1000
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_DAMAGE = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, OSError, RuntimeError, ValueError)
_STEP = 4096
"""zipfile expands all the zstd that it reads before it looks at the size, so read little."""


def read_members(path: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, Document]]:
    """Each wanted member with its name. Of two with one name, the later replaces the earlier."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {m.filename: m for m in archive.infolist() if wanted(m.filename)}
            _refuse_bombs(list(members.values()), path)
            for name, member in members.items():
                with archive.open(member) as stream:
                    text = b"".join(iter(partial(stream.read, _STEP), b"")).decode()
                if is_crowded(text, MAX_PART):
                    raise InputError("this holds too many values to be a sample", path / name)
                yield name, Document(path / name, json.loads(text), lambda _: None)
    except _DAMAGE as error:
        message = f"this archive cannot be read ({error}). Copy it again once the run has ended"
        raise InputError(message, path) from None


def _refuse_bombs(members: list[zipfile.ZipInfo], path: Path) -> None:
    for member in members:
        if member.file_size > MAX_PART:
            raise InputError(TOO_LARGE, path / member.filename)
        if member.compress_type not in _METHODS:
            message = "this is packed with neither deflate nor zstd. Give the log as it was written"
            raise InputError(message, path / member.filename)
    if sum(m.file_size for m in members) > max(MAX_PART, MAX_RATIO * path.stat().st_size):
        message = (
            f"this unpacks to over {MAX_RATIO:,} times its size. If you trust it, give it as JSON"
        )
        raise InputError(message, path)
