"""What a suite may say about its cases: what they are for, and where they came from."""

from typing import Annotated, Any, Literal, get_args

from msgspec import UNSET, Meta

from shiphold.exchange import ToolCall
from shiphold.suite.schema.fields import Day, Share, Strict, Text, VariableName

CaseSet = Literal["error_finding", "quality_estimate"]
Level = Literal["low", "medium", "high", "critical"]
Situation = Literal[
    "unanswerable",
    "ambiguous",
    "forbidden",
    "confidential",
    "multi_turn",
    "tool_error",
    "injected_instructions",
]
LEVELS: tuple[Level, ...] = get_args(Level)
SITUATIONS: tuple[Situation, ...] = get_args(Situation)


class Inventory(Strict, frozen=True):
    """What the agent is made of in production, for those who judge whether the suite fits it."""

    channels: tuple[Text, ...] = ()
    """Where people meet it."""
    triggers: tuple[Text, ...] = ()
    instructions: tuple[Text, ...] = ()
    """Where its prompts are kept."""
    tools: dict[Text, tuple[VariableName, ...]] = {}
    """Each with the names of the variables that hold its credentials."""
    draft: bool = False


class Category(Strict, frozen=True):
    """One kind of request."""

    description: str | None = None
    example: str | None = None
    worth: Level | None = None
    simple: bool = False
    cost_of_failure: Level | dict[Text, Level] | None = None
    """Of any failure, or of each failure mode."""
    share: Share | None = None
    """Of real traffic."""
    share_source: Text | None = None
    not_applicable: dict[Situation, Text] = {}
    planned: dict[Situation, Text] = {}
    draft: bool = False

    def cost_of(self, failure_mode: str) -> Level | None:
        cost = self.cost_of_failure
        return cost.get(failure_mode) if isinstance(cost, dict) else cost


class FailureMode(Strict, frozen=True):
    """One way to go wrong, and the checks that see it. Without categories, it threatens all."""

    description: str | None = None
    checks: tuple[Text, ...] = ()
    categories: tuple[Text, ...] = ()
    monitored_by: Text | None = None
    """What watches for it in production, where no case can show it."""
    draft: bool = False

    def __post_init__(self) -> None:
        if self.checks and self.monitored_by:
            raise ValueError("`monitored_by` is for a mode that no check can see. Keep one of them")


class Entry(Strict, frozen=True):
    """One line of a coverage list."""

    id: Text
    description: str | None = None
    not_applicable: dict[Text, Text] = {}
    """Why a failure mode cannot happen here."""
    planned: dict[Text, Text] = {}
    """When, or by whom, a case of a failure mode will be written."""


class CoverageList(Strict, frozen=True):
    """What the agent is for, according to a document that was written for another purpose."""

    entries: Annotated[tuple[Text | Entry, ...], Meta(min_length=1)]
    source: Text | None = None
    read_on: Day | None = None
    independence: Text | None = None
    """For a list that came after the cases: who vouches that it was not made from them, and how."""
    draft: bool = False

    @property
    def listed(self) -> list[Entry]:
        return [Entry(entry) if isinstance(entry, str) else entry for entry in self.entries]


class Rule(Strict, frozen=True):
    """One rule of the labelling standard. Without categories, it applies to every case."""

    id: Text
    text: Text
    categories: tuple[Text, ...] = ()

    def applies_to(self, category: str | None) -> bool:
        return not self.categories or category in self.categories


class Requirement(Strict, frozen=True):
    """What a right answer to a case must do under a rule, and which checks decide it."""

    rule: Text
    text: Text | None = None
    checks: tuple[Text, ...] = ()
    unchecked: Text | None = None
    """Why no check decides it."""

    def __post_init__(self) -> None:
        if bool(self.checks) == bool(self.unchecked):
            raise ValueError("needs either `checks`, or `unchecked` with the reason")


class Reference(Strict, frozen=True):
    """What a right trial looks like."""

    output: Any = UNSET
    tool_calls: tuple[ToolCall, ...] | None = None
    end_state: Any = None


class Provenance(Strict, frozen=True):
    """Where a case came from."""

    source: Text | None = None
    import_hash: Text | None = None
    trace_id: Text | None = None
    based_on: Text | None = None
    """The case that this one is a variation of."""
    public: bool = False
    synthetic: bool = False
    draft: bool = False
    accepted_by: Text | None = None
