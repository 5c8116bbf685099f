"""What a check looks at."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET

from shiphold.exchange import Keyed, ToolCall, Turn
from shiphold.suite.schema import Case


class Trial(Keyed, frozen=True):
    """A finished trial. Outputs and worlds are plain JSON."""

    case: Case
    output: Any
    """The last output, when the case has follow-ups."""
    tool_calls: Sequence[ToolCall] | None
    """Those of all turns. None when the agent did not report them."""
    history: Sequence[Turn]
    before: Any
    after: Any

    @property
    def input(self) -> Any:
        return self.case.input

    @property
    def expect(self) -> Any:
        """None when the case has no `expect`."""
        return None if self.case.expect is UNSET else self.case.expect

    def __getitem__(self, key: str) -> Any:
        if key not in KEYS:
            raise KeyError(key)
        return getattr(self, key)


KEYS = (*Trial.__struct_fields__, "input", "expect")
