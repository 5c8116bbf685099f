"""Replaces secrets and personal identifiers in what is about to be written to a tracked file."""

import os
import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from shiphold import values
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import locked, write_whole
from shiphold.records.privacy.identifiers import (
    NAME,
    SHAPES,
    digits,
    is_unlike_a_word,
    kind_under,
    names_in,
)
from shiphold.records.privacy.secrets import Secrets, map_text

_KEY_OF_PROCESS = os.urandom(32)
_PLACEHOLDER = re.compile(r"\[\w+:\w+\]")
_WORD = re.compile(r"""[^\s"'`\\,;:=()\[\]{}<>]+(?<!\.)""")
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

    def __init__(self, folder: TrustFolder | None = None, secret_names: Iterable[str] = ()) -> None:
        self._key = _key_of(folder) if folder else _KEY_OF_PROCESS
        self._secrets = Secrets(secret_names)

    def redact(self, value: Any) -> Any:
        found: dict[str, str] = {}
        hidden = self._walk(self._secrets.scrub(value), None, found)
        known = {text: mark for text, mark in found.items() if is_unlike_a_word(text)}
        hidden = _hide_repeats(hidden, known, _WORD)
        names = names_in(values.as_text(hidden))
        return _hide_repeats(
            hidden, {name: self._placeholder("name", name) for name in names}, NAME
        )

    def _walk(self, value: Any, kind: str | None, found: dict[str, str]) -> Any:
        """`kind` is what the key above says that the value is."""
        if isinstance(value, dict):
            return {
                self._in_text(key, found): self._walk(
                    item, kind if key == "value" else kind_under(key), found
                )
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._walk(item, kind, found) for item in value]
        if type(value) not in (str, int):
            return value
        text = str(value)
        hidden = self._in_text(text, found)
        if kind and _could_be(kind, text) and not _PLACEHOLDER.fullmatch(hidden):
            return found.setdefault(text, self._placeholder(kind, text))
        return value if hidden == text else hidden

    def _in_text(self, text: str, found: dict[str, str]) -> str:
        for shape in SHAPES:
            pieces, done = [], 0
            for start, end in shape.spans(text):
                part = text[start:end]
                if not _PLACEHOLDER.fullmatch(part):
                    mark = found.setdefault(part, self._placeholder(shape.kind, part))
                    pieces += [text[done:start], mark]
                    done = end
            text = "".join(pieces) + text[done:]
        return text

    def _placeholder(self, kind: str, text: str) -> str:
        digest = blake2b(values.encode(_identity(kind, text)), key=self._key, digest_size=5)
        return f"[{kind}:{digest.hexdigest().translate(_LETTERS)}]"


def _could_be(kind: str, text: str) -> bool:
    return bool(text.strip()) if kind == "password" else len(digits(text)) >= 6


def _identity(kind: str, text: str) -> str:
    """What the spellings of one identifier have in common."""
    if kind == "phone":
        return digits(text)[-9:]  # with or without a country code
    if kind in ("card", "iban", "id"):
        return "".join(filter(str.isalnum, text)).upper()
    return text.lower().replace("%40", "@") if kind in ("email", "ip") else text


def _hide_repeats(value: Any, known: dict[str, str], words: re.Pattern[str]) -> Any:
    """What gave itself away in one place may stand elsewhere with nothing to mark it."""
    if not known:
        return value
    return map_text(value, lambda text: words.sub(lambda word: known.get(word[0], word[0]), text))


def _key_of(folder: TrustFolder) -> bytes:
    path = folder.private / "redaction.key"
    if not path.exists():
        folder.make_private()
        with locked(path):
            if not path.exists():
                write_whole(path, os.urandom(32))
    return path.read_bytes()
