"""What a log says of itself that bears on a verdict."""

from msgspec import Struct


class Caveat(Struct, frozen=True):
    variant: str
    code: str
    message: str
    next: str
    holds: bool = False
    """Whether it forbids ship, or is only worth a note."""
