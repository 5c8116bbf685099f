"""Fetches the signed list, and holds the newest valid one until it expires."""

import json
import math
import time
from base64 import urlsafe_b64decode
from threading import Lock

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from shiphold.client.address import Address
from shiphold.client.listing import FORMAT, Listing
from shiphold.errors import InputError, ShipholdError

_CLOCK_SKEW = 60


class Rejected(ShipholdError):
    """What was fetched is not a list to obey."""


class Switch:
    def __init__(self, rollout: str, candidate: str, url: str, public_key: str) -> None:
        self._rollout, self._candidate = rollout, candidate
        self._address = Address(url, {"Cache-Control": "no-cache"})
        self._key = _public_key(public_key)
        self._held: tuple[Listing, float] | None = None
        """The newest list, and until when it may expose anyone."""
        self._accepting = Lock()

    def live(self) -> Listing | None:
        if held := self._held:
            listing, deadline = held
            # A wall clock can be set back, and a monotonic one stops while the machine sleeps.
            if time.time() < listing.exp and time.monotonic() < deadline:
                return listing
        return None

    def poll(self) -> None:
        status, body, _ = self._address.ask()
        if status != 200:
            raise Rejected(f"its address answers HTTP {status}")
        self._accept(listing := _verified(body, self._key))
        if listing.live and listing.candidate != self._candidate:
            other = f"{listing.candidate!r}, and this build holds {self._candidate!r}"
            raise Rejected(f"it is for the candidate {other}. See: shiphold rollout stamp --help")

    def after_fork(self) -> None:
        self._accepting = Lock()

    def _accept(self, listing: Listing) -> None:
        if listing.rollout != self._rollout:
            raise Rejected(f"it is for the rollout {listing.rollout!r}")
        if (left := listing.exp - time.time()) <= 0:
            raise Rejected("it has expired. Is the controller running?")
        if listing.iat > time.time() + _CLOCK_SKEW:
            raise Rejected("it was signed in the future. Check the clocks")
        with self._accepting:
            if self._held is None or listing.serial > self._held[0].serial:
                is_ours = listing.live and listing.candidate == self._candidate
                self._held = listing, time.monotonic() + left if is_ours else -math.inf
            elif listing != self._held[0]:
                raise Rejected("a newer one was seen before")


def _verified(token: bytes, key: Ed25519PublicKey) -> Listing:
    """The header is never read, so that it cannot choose the algorithm."""
    signed, _, signature = token.strip().rpartition(b".")
    try:
        key.verify(_decoded(signature), signed)
    except (InvalidSignature, ValueError):
        raise Rejected("it is not signed with this key") from None
    claims = json.loads(_decoded(signed.partition(b".")[2]))
    if claims.get("format") != FORMAT:
        raise Rejected(f"it is not {FORMAT}. Upgrade shiphold")
    claims["named"] = frozenset(claims["named"])
    return Listing(*(claims[name] for name in Listing._fields))


def _public_key(text: str) -> Ed25519PublicKey:
    try:
        return Ed25519PublicKey.from_public_bytes(_decoded(text.strip().encode()))
    except ValueError:
        message = "public_key must be the 43 characters that `shiphold rollout keygen` printed"
        raise InputError(message) from None


def _decoded(text: bytes) -> bytes:
    return urlsafe_b64decode(text + b"==")
