"""Replaces secrets and personal identifiers in what is about to be written to a tracked file."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from hashlib import blake2b
from typing import Any

from shiphold import values
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import locked, write_whole
from shiphold.records.privacy import identifiers
from shiphold.records.privacy.secrets import Secrets, Source

_KEY_OF_PROCESS = os.urandom(32)
_PLACEHOLDERS = re.compile(r"(?:\[\w+:\w+\] ?)+")
_SPELT = {"birth": identifiers.DATE, "name": identifiers.NAME}
"""The kinds whose repeats may be spelt in another way, and what could be one."""
_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")
"""A placeholder has no digits, so that nothing takes a part of it for a number."""


def redact(value: Any, folder: TrustFolder | None = None) -> Any:
    """The value, as plain JSON, with a placeholder such as `[email:kcbmfhnrqa]` for each find.

    The same address gets the same placeholder throughout this process. With a `folder`, it gets
    the same one in later commands too.
    """
    return Redactor(folder).redact(value)


class Redactor:
    """Placeholders are keyed hashes, and the key is never committed, so no guess can be tested."""

    def __init__(
        self, folder: TrustFolder | None = None, secret_sources: Iterable[Source] = ()
    ) -> None:
        self._key = _key_of(folder) if folder else _KEY_OF_PROCESS
        self._secrets = Secrets(secret_sources)

    def redact(self, value: Any) -> Any:
        search = _Search(self._key)
        return search.hide_repeats(_walk(self._secrets.scrub(value), search.hide))


def _walk(value: Any, change: Callable[[str, str | None], str], kind: str | None = None) -> Any:
    """Changes each key, text and whole number. `kind` is what the key above says that it is."""
    if isinstance(value, dict):
        return {
            change(key, None): _walk(
                item, change, kind if key == "value" else identifiers.kind_under(key)
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_walk(item, change, kind) for item in value]
    if type(value) not in (str, int):
        return value
    return value if (changed := change(str(value), kind)) == str(value) else changed


class _Search:
    """Of one value. What gives itself away in one place may stand elsewhere with no label."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._found: dict[str, str] = {}
        """The placeholder of each text that would be recognised if it were repeated."""
        self._marks: set[str] = set()
        self.hide = cache(self._hide)

    def _hide(self, text: str, kind: str | None) -> str:
        hidden = text
        for shape in identifiers.shapes_for(text):
            pieces, done = [], 0
            for start, end in shape.spans(hidden):
                pieces += [hidden[done:start], self._replace(shape.kind, hidden[start:end])]
                done = end
            hidden = "".join(pieces) + hidden[done:]
        if kind and not _PLACEHOLDERS.fullmatch(hidden) and identifiers.could_be(kind, hidden):
            return self._replace(kind, text)
        return hidden

    def _replace(self, kind: str, text: str) -> str:
        if _PLACEHOLDERS.fullmatch(text):
            return text
        if kind == "name" and " " in text:
            return " ".join(self._replace(kind, word) for word in text.split())
        self._marks.add(mark := self._placeholder(kind, text))
        if kind == "account" or (kind != "name" and identifiers.is_unlike_a_word(text)):
            self._found.setdefault(text, mark)
        return mark

    def _placeholder(self, kind: str, text: str) -> str:
        identity = values.encode(identifiers.identity(kind, text))
        digest = blake2b(identity, key=self._key, digest_size=5)
        return f"[{kind}:{digest.hexdigest().translate(_LETTERS)}]"

    def hide_repeats(self, value: Any) -> Any:
        if not self._marks:
            return value
        data = values.encode(value)
        left = [text for text in self._found if values.encode(text)[1:-1] in data]
        exact = identifiers.any_of(left) if left else None
        spelt = [(kind, words) for kind, words in _SPELT.items() if f"[{kind}:".encode() in data]

        @cache
        def hide(text: str, _: str | None) -> str:
            text = exact.sub(lambda repeat: self._found[repeat[0]], text) if exact else text
            for kind, words in spelt:
                text = words.sub(partial(self._if_known, kind), text)
            return text

        return _walk(value, hide)

    def _if_known(self, kind: str, words: re.Match[str]) -> str:
        mark = self._placeholder(kind, words[0])
        return mark if mark in self._marks else words[0]


def _key_of(folder: TrustFolder) -> bytes:
    path = folder.private / "redaction.key"
    if not path.exists():
        folder.make_private()
        with locked(path):
            if not path.exists():
                write_whole(path, os.urandom(32))
    return path.read_bytes()
