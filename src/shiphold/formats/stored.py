"""Reading what shiphold stored. Every value names its format."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from shiphold.errors import InputError


class Stored(msgspec.Struct, frozen=True, kw_only=True, tag_field="format"):
    """A stored value. Each kind names its version as its tag, such as `shiphold/label@1`."""


S = TypeVar("S", bound=msgspec.Struct)


def read_stored_lines(path: Path, kind: type[S]) -> Iterator[S]:
    """Nothing if there is no file. A last line whose write was cut off is left out."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.isspace() and not is_torn(line):
                yield decode_stored(line, kind, path, number)


def is_torn(line: bytes) -> bool:
    """A write that was cut off, unlike a whole last line that an editor saved with no newline."""
    if line.endswith(b"\n"):
        return False
    try:
        msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return True
    return False


def decode_stored(data: bytes, kind: type[S], path: Path, line: int | None = None) -> S:
    try:
        return msgspec.json.decode(data.decode().removeprefix("\ufeff"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        wanted = kind.__struct_config__.tag
        is_other_format = str(error).endswith("`$.format`")
        fix = "Upgrade shiphold" if is_other_format else "Mend it, or restore it from git"
        raise InputError(f"this is not {wanted}: {error}. {fix}", path, line) from None
