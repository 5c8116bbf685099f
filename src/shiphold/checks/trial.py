"""What a check looks at, and what it may answer."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import UNSET, Meta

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


class Checked(Keyed, frozen=True, forbid_unknown_fields=True):
    """A check's answer, with numbers that `gate.metrics` can bound."""

    passed: bool
    reason: str | None = None
    scores: Mapping[str, Annotated[float, Meta(ge=-1e15, le=1e15)]] | None = None
