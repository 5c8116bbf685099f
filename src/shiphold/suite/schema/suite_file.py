"""The suite file, as the user writes it."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, field

from shiphold import values
from shiphold.exchange import ToolCall
from shiphold.suite.schema.agent import AgentSpec, Hooks
from shiphold.suite.schema.agreement import Floors
from shiphold.suite.schema.check import Check, require_expectation
from shiphold.suite.schema.declared import (
    CaseSet,
    Category,
    CoverageList,
    FailureMode,
    Inventory,
    Provenance,
    Reference,
    Requirement,
    Rule,
    Situation,
)
from shiphold.suite.schema.fields import (
    Natural,
    Positive,
    Quantity,
    Share,
    Strict,
    Text,
    VariableName,
)
from shiphold.suite.schema.judge import Backend
from shiphold.suite.schema.matrix import Matrix
from shiphold.suite.schema.policy import Against, Budgets, Rules
from shiphold.suite.schema.release import Release
from shiphold.suite.schema.repo import Repo
from shiphold.suite.schema.simulator import Simulator, User

BASELINE_NAMES = (
    *("baseline", "base", "control", "current", "production", "prod"),
    *("main", "master", "before", "old"),
)
CANDIDATE_NAMES = ("candidate", "branch", "pr", "treatment", "after", "new")
"""Names that tell which side a variant is on. The wrong way round, a regression would ship."""

MAX_REPEATS = 100_000
RepeatCount = Annotated[int, Meta(ge=1, le=MAX_REPEATS)]


class Case(Strict, frozen=True, gc=False):
    """One input with its expected outcome. Once loaded, `id` is always text."""

    id: Text | int
    input: Any
    expect: Any = UNSET
    checks: tuple[Check, ...] = ()
    followups: tuple[Any, ...] = ()
    state: Any = None
    category: Text | None = None
    tags: tuple[Text, ...] = ()
    description: str | None = None
    set: CaseSet | None = None
    failure_modes: tuple[Text, ...] = ()
    covers: tuple[Text, ...] = ()
    situations: tuple[Situation, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    rules_not_applicable: dict[Text, Text] | None = None
    reference: Text | int | float | Reference | None = None
    """A right answer, for judges and screens. Unlike `expect`, it is not matched."""
    wordings: tuple[Any, ...] = ()
    do_nothing_is_right: bool = False
    provenance: Provenance | None = None
    holdout: bool = False
    repo: Repo | None = None
    fakes: tuple[ToolCall, ...] = ()
    user: User | None = None

    def __post_init__(self) -> None:
        require_expectation("expect", self.expect)
        for wording in self.wordings:
            require_expectation("wordings", wording)

    @property
    def expected(self) -> Any:
        """`expect`, or None when the case has none."""
        return None if self.expect is UNSET else self.expect

    @property
    def right_output(self) -> Any:
        """That of the `reference`, or else `expect`. UNSET when the case gives neither."""
        if self.reference_output is not None:
            return self.reference_output
        return UNSET if self.expect is UNSET else values.copy(self.expect)  # no untyped cells

    @property
    def reference_output(self) -> Any:
        given = self.reference.output if isinstance(self.reference, Reference) else self.reference
        return None if given is UNSET else given

    @property
    def has_turns(self) -> bool:
        return bool(self.followups or self.user)

    @property
    def awaits_acceptance(self) -> bool:
        origin = self.provenance
        return origin is not None and origin.synthetic and origin.accepted_by is None


class Variant(Strict, frozen=True):
    """One version of the agent. Once loaded, `agent` is always set."""

    name: Text
    agent: AgentSpec | None = None
    model: Text | None = None
    params: dict[str, Any] = field(default_factory=dict)


class RepeatRange(Strict, frozen=True):
    """The rounds that a gate may take. Without `max`, it is 20, or more for a small suite."""

    min: RepeatCount = 2
    max: RepeatCount | None = None

    def __post_init__(self) -> None:
        if self.max is not None and self.max < self.min:
            raise ValueError(f"`max` is below `min`, which is {self.min}")


class Settings(Strict, frozen=True, kw_only=True):
    """The keys of a suite file that need no further loading."""

    repeats: RepeatCount | RepeatRange | None = None
    concurrency: Annotated[int, Meta(ge=1, le=4096)] = 16
    timeout: Quantity = 120.0
    max_attempts: Annotated[int, Meta(ge=1, le=100)] = 3
    max_calls_per_minute: Quantity | None = None
    stop_after: Positive = 5
    max_cost_usd: Quantity | None = None
    max_agent_calls: Positive | None = None
    threshold: Share | None = None
    gate: Rules = Rules()
    budgets: Budgets = {}
    seed: Natural = 0
    judge: Backend | None = None
    simulators: tuple[Simulator, ...] = ()
    hooks: Hooks = Hooks()
    shared_world: bool = False
    secrets_env: tuple[VariableName, ...] = ()
    sources: tuple[Text, ...] = ()
    isolate: bool = False
    against: Against = Against()
    max_baseline_age_days: Quantity = 7.0
    matrix: Matrix | None = None
    layer: Literal["golden", "rubric", "safety", "replay"] = "golden"
    agreement: Floors = Floors()
    release: Release = Release()


class SuiteFile(Settings, frozen=True, kw_only=True):
    """A shiphold suite: cases, checks and policy."""

    suite: Text | None = None
    description: str | None = None
    agent: AgentSpec | None = None
    cases: Text | list[Text | Case] = field(default_factory=list)
    checks: tuple[Check, ...] = ()
    variants: tuple[Variant, ...] = ()
    baseline: Text | None = None
    holdout: Text | list[Text] = field(default_factory=list)
    inventory: Inventory = Inventory()
    categories: dict[Text, Category] = {}
    failure_modes: dict[Text, FailureMode] = {}
    coverage: CoverageList | None = None
    standard: Text | tuple[Rule, ...] = ()
