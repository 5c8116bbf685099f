"""Rows under AES-256-GCM, and the keys that open them."""

import binascii
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from shiphold.errors import InputError, needing_extra
from shiphold.formats.text import read_text
from shiphold.wording import clip, some

_KEY_BYTES, _NONCE_BYTES = 32, 12
_URL_SAFE = str.maketrans("-_", "+/")


class Keys:
    """The first one seals."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._ciphers = {}
        for key in (key for file in files for key in _keys_in(file)):
            with needing_extra("online"):
                from cryptography.hazmat.primitives.ciphers.aead import AESGCM
                from pybase64 import b64decode
            self._b64decode = b64decode  # several times as fast as binascii
            self._ciphers[sha256(key).hexdigest()[:16]] = AESGCM(key)

    def __bool__(self) -> bool:
        return bool(self._ciphers)

    def seal(self, id: str, row: bytes) -> tuple[str, str]:
        """The `kid` and the `enc`."""
        kid, nonce = next(iter(self._ciphers)), os.urandom(_NONCE_BYTES)
        enc = nonce + self._ciphers[kid].encrypt(nonce, row, id.encode())
        return kid, binascii.b2a_base64(enc, newline=False).decode()

    def open(self, id: str, kid: str, enc: str) -> bytes:
        """Raises ValueError."""
        if (cipher := self._ciphers.get(kid.lower())) is None:
            given = f" The keys given are {some(list(self._ciphers))}." if self else ""
            needs = f"this row is encrypted with the key {clip(kid, 16)}.{given}"
            raise ValueError(f"{needs} Add that key with --key-file")
        from cryptography.exceptions import InvalidTag

        try:
            data = memoryview(self._b64decode(enc, validate=True))
            return cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], id.encode())
        except (InvalidTag, ValueError):
            cause = f"this row is damaged: its `enc` or `id` is not what the key {kid} encrypted"
            raise ValueError(f"{cause}. Get the file again, or remove the line") from None


def _keys_in(file: Path) -> list[bytes]:
    lines = enumerate(read_text(file).splitlines(), 1)
    keys = [_key(line.strip(), file, number) for number, line in lines if line.strip()]
    return keys or [_key("", file, 1)]


def _key(text: str, file: Path, line: int) -> bytes:
    with suppress(ValueError):
        padded = text.translate(_URL_SAFE).rstrip("=") + "="
        if len(key := binascii.a2b_base64(padded, strict_mode=True)) == _KEY_BYTES:
            return key
    message = "this is not a key: base64 of 32 bytes, such as `openssl rand -base64 32` prints"
    raise InputError(message, file, line)
