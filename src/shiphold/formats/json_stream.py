"""JSON that a program wrote, in parts, so that only one part is in memory at a time.

Unlike the strict readers, this takes the bare `NaN` and the split surrogates that programs write.
"""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TextIO

from shiphold.errors import InputError
from shiphold.formats.documents import Document
from shiphold.formats.text import open_text

MAX_PART = 128 * 2**20
TOO_LARGE = f"one value is over {MAX_PART >> 20} MiB. Write the file again with less in it"
_CHUNK = 2**20
_LOOKAHEAD = len("-Infinity")
_SPACE = re.compile(r"[ \t\n]*")
_decode = json.JSONDecoder().raw_decode

Parts = Iterator[tuple[str, Document]]


def read_parts(path: Path, opened: Collection[str] = ()) -> Parts:
    """Each value with its place. A list or mapping at an `opened` place gives its parts instead.

    The top is `$`, a key adds `.key`, and the items of a list add `[]`, as in `$.samples[]`. Values
    that follow one another, as in JSON Lines, are all at the top.
    """
    with open_text(path) as stream:
        cursor = _Cursor(stream, path)
        while cursor.peek():
            yield from _parts(cursor, "$", opened)


def is_crowded(text: str, most: int) -> bool:
    """Whether it has so many tiny values that they would take gigabytes, within `most` bytes."""
    return len(text) > most // 8 and sum(map(text.count, "[{,")) > max(most // 8, _CHUNK)


def _parts(cursor: "_Cursor", place: str, opened: Collection[str]) -> Parts:
    start = cursor.peek()
    if place not in opened or start not in ("{", "["):
        line = cursor.line
        yield place, Document(cursor.path, cursor.value(), lambda _: line)
        return
    end, separator = "}" if start == "{" else "]", start
    while cursor.peek() != end:
        cursor.expect(separator)
        if separator == start and cursor.peek() == end:
            break
        yield from _parts(cursor, place + ("[]" if start == "[" else f".{cursor.key()}"), opened)
        separator = ","
    cursor.expect(end)


class _Cursor:
    def __init__(self, stream: TextIO, path: Path) -> None:
        self.path = path
        self.line = 1
        self._stream = stream
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end of the file."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._move(space.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise self._invalid(f"expecting `{mark}`" if found else "it ends too early")
        self._at += 1

    def key(self) -> str:
        if self.peek() != '"':
            self.expect('"')
        key: str = self.value()
        self.expect(":")
        return key

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if is_cut and self._read_more():
                    continue
                self._move(error.pos)
                raise self._invalid(error.msg.lower().removesuffix(" at")) from None
            except (RecursionError, ValueError):
                raise self._invalid("it is nested too deeply, or a number is too long") from None
            if not (self._is_near_end(end) and self._read_more()):  # a number may go on
                self._move(end)
                return value

    def _is_near_end(self, position: int) -> bool:
        return len(self._text) - position <= _LOOKAHEAD

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is parsed only a few times."""
        if (held := len(self._text) - self._at) >= MAX_PART:
            raise InputError(TOO_LARGE, self.path, self.line)
        if more := self._stream.read(min(max(held, _CHUNK), MAX_PART - held)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _invalid(self, cause: str) -> InputError:
        message = f"this is not valid JSON ({cause}). If the file was cut short, write it again"
        return InputError(message, self.path, self.line)
