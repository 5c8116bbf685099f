"""What the signed list says, and who gets the candidate. docs/client.md specifies both."""

from hashlib import sha256
from typing import NamedTuple

FORMAT = "shiphold/list@1"
BUCKETS = 1_000_000


def digest(salt: str, unit: str) -> bytes:
    return sha256(f"{salt}\0{unit}".encode(errors="surrogatepass")).digest()


class Listing(NamedTuple):
    rollout: str
    serial: int
    iat: int
    exp: int
    live: bool = False
    """Not while the rollout is killed, paused, rolled back, or has no offline verdict."""
    candidate: str = ""
    salt: str = ""
    named: frozenset[str] = frozenset()
    """Digests in hex, since anyone may read the list."""
    buckets: int = 0
    """How many get the candidate. They are the lowest, so a unit stays in when this grows."""

    def exposes(self, unit: str) -> bool:
        hashed = digest(self.salt, unit)
        return hashed.hex() in self.named or int.from_bytes(hashed[:8]) % BUCKETS < self.buckets
