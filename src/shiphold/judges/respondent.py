"""What a bound judge needs from any kind of backend."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from shiphold.exchange import Reply
from shiphold.suite.judges import Judge
from shiphold.suite.schema.judge import Backend

Shown = Mapping[str, Any]
"""The parts that a judge sees, by name."""


class Ruling(Struct, frozen=True):
    """A reply that was understood."""

    credits: Mapping[str, float]
    """For each question, from 0 to 1."""
    rationale: str


class Respondent:
    """One judge's questions, put to one backend."""

    is_probabilistic = False
    files: Sequence[Path] = ()
    """The code that answers."""

    def __init__(self, judge: Judge, backend: Backend) -> None:
        self.judge = judge
        self.backend = backend
        self.price = backend.price

    def write(self, shown: Shown) -> Any:
        """All that is sent for these parts."""
        raise NotImplementedError

    def open(self) -> None:
        """Get ready to ask, if not yet so. Raises ValueError when no request could be sent."""

    async def ask(self, request: Any) -> Reply:
        raise NotImplementedError

    def read(self, output: Any) -> Ruling:
        """Raises ValueError, saying what is wrong, for anything but a whole answer."""
        raise NotImplementedError

    async def close(self) -> None:
        pass
