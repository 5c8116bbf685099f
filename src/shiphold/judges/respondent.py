"""What a bound judge needs from any kind of backend."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shiphold.exchange import Reply
from shiphold.judges.answers import Ruling
from shiphold.judges.parts import Shown
from shiphold.judges.prompt import typed_request
from shiphold.suite.judges import Judge
from shiphold.suite.schema.judge import Backend


class Respondent:
    """One judge's questions, put to one backend."""

    files: Sequence[Path] = ()
    """The code that answers."""

    def __init__(self, judge: Judge, backend: Backend) -> None:
        self.judge, self.backend, self.price = judge, backend, backend.price

    def write(self, shown: Shown) -> Any:
        """All that is sent for these parts."""
        return typed_request(self.judge, self.backend, shown)

    def open(self) -> None:
        """Get ready to ask. Raises ValueError when no request could be sent."""

    async def ask(self, request: Any) -> Reply:
        raise NotImplementedError

    def read(self, output: Any) -> Ruling:
        """Raises ValueError, saying what is wrong, for anything but a whole answer."""
        raise NotImplementedError

    async def close(self) -> None:
        pass
