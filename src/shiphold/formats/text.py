"""Users' files as text."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from shiphold.errors import InputError

MAX_BYTES = 64 * 2**20
"""Of a file that is read whole, and of one line of a file that is not."""
_PIECE = 2**16


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file, unpacked if it is `.gz`, with every kind of line ending read as a line feed."""
    try:
        if not path.is_file():
            what = "this is not a file" if path.exists() else "there is no such file"
            raise InputError(f"{what}. Check the path", path)
        with _open(path) as stream:
            yield stream
    except UnicodeDecodeError:
        message = f"this is not UTF-8 text. Save the file as UTF-8{_in_excel(path)}"
        raise InputError(message, path, _undecodable_line(path)) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("this gzip file is damaged or cut short. Get it again", path) from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}", path) from None


def _in_excel(path: Path) -> str:
    return ': in Excel, choose "CSV UTF-8"' if path.suffix.lower() == ".csv" else ""


def _open(path: Path, errors: str = "strict") -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig", errors=errors)
    return path.open(encoding="utf-8-sig", errors=errors)


def read_text(path: Path) -> str:
    with open_text(path) as stream:
        pieces = iter(partial(stream.read, _PIECE), "")
        text = "".join(islice(pieces, MAX_BYTES // _PIECE))
        if path.stat().st_size > MAX_BYTES or next(pieces, None):  # The size may be of gzip.
            raise InputError(f"the file is over {MAX_BYTES >> 20} MiB. Split it", path)
    refuse_nul(text, path)
    return text


def read_batch(stream: TextIO, path: Path, characters: int = 0) -> str:
    """That many characters, and the rest of the line that they end in."""
    start, rest = stream.read(characters), stream.readline(MAX_BYTES + 1)
    if len(rest) > MAX_BYTES:
        raise InputError(f"a line is over {MAX_BYTES >> 20} MiB. Write one record a line", path)
    return start + rest


def lines_in(stream: TextIO, path: Path) -> Iterator[str]:
    """Unlike the stream's own iterator, this does not let an endless line fill memory."""
    return iter(partial(read_batch, stream, path), "")


def refuse_nul(text: str, path: Path) -> None:
    """UTF-16 can pass for UTF-8 full of NULs, and the YAML parser stops silently at the first."""
    if (at := text.find("\0")) >= 0:
        message = "there is a NUL character here. Save the file as UTF-8, without it"
        raise InputError(message, path, text.count("\n", 0, at) + 1)


def _undecodable_line(path: Path) -> int | None:
    with _open(path, "replace") as stream:
        lines = enumerate(lines_in(stream, path), 1)
        return next((number for number, line in lines if "\ufffd" in line), None)
