"""What a check looks at, and what it may answer."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from msgspec import Meta
from msgspec.structs import replace

from shiphold.exchange import Keyed, ToolCall, Turn
from shiphold.records.attempt import Transcript
from shiphold.suite.schema.suite_file import Case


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

    @classmethod
    def of(cls, case: Case, said: Transcript) -> Self:
        """What a simulated user said is among the case's `followups`, as if it had been written."""
        if said.last_input is not None:
            earlier = (turn.input for turn in said.history[1:])
            case = replace(case, followups=(*earlier, said.last_input))
        return cls(case, said.output, said.tool_calls, said.history, said.before, said.after)

    @property
    def input(self) -> Any:
        return self.case.input

    @property
    def last_input(self) -> Any:
        """What `output` answers."""
        return (self.case.input, *self.case.followups)[-1]

    @property
    def expect(self) -> Any:
        """None when the case has no `expect`."""
        return self.case.expected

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
