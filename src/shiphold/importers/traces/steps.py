"""What a span, an observation and a run have in common, and the tree that they form."""

from collections import defaultdict
from collections.abc import Iterable
from math import inf
from typing import Any, Literal

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from shiphold import values
from shiphold.llm.wire import TokenCounts
from shiphold.records.traffic.trace import Scalar, ToolDefinition

Kind = Literal["model", "tool", "embedding", "agent", "summary", "other"]
"""A summary describes the whole trace. `other` is a span that has nothing to do with agents."""

NOTHING = Raw(b"null")


def packed(value: Any) -> Raw:
    """Inputs repeat the conversation so far, so they stay bytes until they are needed."""
    return NOTHING if value is None or value in ("", {}, []) else Raw(values.encode(value))


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    trace: str
    id: str
    parent: str | None = None
    kind: Kind = "other"
    name: str | None = None
    start: float | None = None
    first_token: float | None = None
    end: float | None = None
    input: Raw = NOTHING
    output: Raw = NOTHING
    error: str | None = None
    call_id: str | None = None
    tools: tuple[ToolDefinition, ...] = ()
    model: str | None = None
    tokens: TokenCounts | None = None
    cost_usd: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    metadata: dict[str, Scalar] = field(default_factory=dict)

    def updated(self, later: "Step") -> "Step":
        """A step can be recorded at its start and again at its end, which knows better."""
        if self.end and not later.end:
            return later.updated(self)
        news = {
            name: value
            for name in self.__struct_fields__
            if (value := getattr(later, name)) != getattr(_BLANK, name)
        }
        return replace(self, **news | {"metadata": self.metadata | later.metadata})


_BLANK = Step(trace="", id="")


class Tree:
    """The steps of one trace. One whose parent was not exported is a root."""

    def __init__(self, recorded: Iterable[Step]) -> None:
        self.by_id: dict[str, Step] = {}
        for step in recorded:
            earlier = self.by_id.get(step.id)
            self.by_id[step.id] = earlier.updated(step) if earlier else step
        self.in_time = sorted(self.by_id.values(), key=lambda s: (s.start or inf, s.end or inf))
        self.children: dict[str | None, list[Step]] = defaultdict(list)
        for step in self.in_time:
            self.children[step.parent if step.parent in self.by_id else None].append(step)
        self.top_down = sorted(self.children[None], key=lambda root: root.kind != "summary")
        for step in self.top_down:
            self.top_down += self.children[step.id]
        if len(self.top_down) < len(self.by_id):
            raise ValueError("some of its spans are their own ancestors")

    def above(self, steps: Iterable[Step]) -> set[str]:
        """The ids of their ancestors."""
        found: set[str] = set()
        for step in steps:
            parent = step.parent
            while parent in self.by_id and parent not in found:
                found.add(parent)
                parent = self.by_id[parent].parent
        return found

    def trunk(self, work: list[Step]) -> list[Step]:
        """The steps that hold all of the work, outermost first."""
        busy = self.above(work) | {step.id for step in work}
        found = [root for root in self.children[None] if root.kind == "summary"]
        level = [root for root in self.children[None] if root.kind != "summary"]
        while len(level := [s for s in level if s.id in busy] if work else level) == 1:
            found.append(level[0])
            level = self.children[level[0].id]
        return found
