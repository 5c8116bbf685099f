"""The Ed25519 key, and the list as a JSON Web Token signed with it."""

import os
from base64 import urlsafe_b64encode
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from shiphold.client.listing import FORMAT, Listing
from shiphold.errors import InputError, needing_extra

with needing_extra("online"):
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class NewKey(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/key@1"
    file: str
    public_key: str


class Signer:
    def __init__(self, key: Ed25519PrivateKey) -> None:
        self._key = key
        self.public_key = _encoded(key.public_key().public_bytes_raw()).decode()

    @classmethod
    def from_pem(cls, text: str) -> Self:
        try:
            key = pem.load_pem_private_key(text.encode(), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            fix = "Make one with: shiphold rollout keygen FILE"
            raise InputError(f"`control.key` is not an unencrypted Ed25519 key in PEM. {fix}")
        return cls(key)

    def sign(self, listing: Listing) -> bytes:
        claims = {"format": FORMAT, **listing._asdict(), "named": sorted(listing.named)}
        parts = ({"alg": "EdDSA", "typ": "JWT"}, claims)
        signed = b".".join(_encoded(msgspec.json.encode(part)) for part in parts)
        return signed + b"." + _encoded(self._key.sign(signed))


def generate(file: Path) -> NewKey:
    key = Ed25519PrivateKey.generate()
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        message = f"{error.strerror}. Name a new file in a folder that exists"
        raise InputError(message, file) from None
    with os.fdopen(descriptor, "wb") as out:
        out.write(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()))
    return NewKey(file=str(file), public_key=Signer(key).public_key)


def _encoded(data: bytes) -> bytes:
    return urlsafe_b64encode(data).rstrip(b"=")
