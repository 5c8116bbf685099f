"""What the signed list says, and the variant that it gives a unit. docs/client.md specifies both."""

from hashlib import sha256
from typing import NamedTuple

FORMAT = "shiphold/list@1"
BUCKETS = 10_000


def digest(salt: str, unit: str) -> bytes:
    return sha256(f"{salt}\0{unit}".encode(errors="surrogatepass")).digest()


class Listing(NamedTuple):
    rollout: str
    serial: int
    iat: int
    exp: int
    live: bool
    """False while the rollout is killed, paused or not allowed to start."""
    baseline: str
    candidate: str
    salt: str
    named: frozenset[str]
    """Digests in hex, since anyone may read the list."""
    buckets: int
    """How many get the candidate. They are the lowest, so a unit stays in when this grows."""

    def exposes(self, unit: str) -> bool:
        hashed = digest(self.salt, unit)
        return hashed.hex() in self.named or int.from_bytes(hashed[:8]) % BUCKETS < self.buckets
