"""`manifest.json`: the conditions of a run. It holds hashes and names, and no agent text."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from shiphold.records.evidence.imports import Import
from shiphold.records.evidence.screens import Screen
from shiphold.records.results import CaseInfo
from shiphold.suite.schema.agreement import Floors
from shiphold.suite.schema.policy import Budgets, Rules
from shiphold.suite.schema.suite_file import Settings
from shiphold.suite.select import Selection

FORMAT = "shiphold/run@1"

NO_AGENT = "outputs"

Command = Literal["run", "gate"]
Purpose = Literal["validate", "drift pin", "drift check"]


class Repeats(Struct, frozen=True):
    """The rounds of a run. An `exact` number is looked at once; a range, after every round."""

    min: int
    max: int
    exact: bool

    @classmethod
    def exactly(cls, rounds: int) -> "Repeats":
        return cls(rounds, rounds, exact=True)


class Policy(Struct, frozen=True):
    """All that turns results into a verdict."""

    gate: Rules = Rules()
    threshold: float | None = None
    seed: int = 0
    budgets: Budgets = {}

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        return cls(settings.gate, settings.threshold, settings.seed, settings.budgets)

    @property
    def named_metrics(self) -> list[str]:
        """The names that may be those of checks or scores, which a table must then keep."""
        return list(dict.fromkeys(rule.name for rule in self.gate.metrics))


class Caps(Struct, frozen=True):
    max_cost_usd: float | None = None
    max_agent_calls: int | None = None


class Code(Struct, frozen=True):
    """Which code ran."""

    commit: str | None
    dirty: bool | None
    tracked: str | None
    """A hash of the `sources`, or else of the repository's tracked files, eval files aside."""
    files: dict[str, str]
    """A hash of each file that the agent and hooks were loaded from."""


class VariantInfo(Struct, frozen=True):
    kind: str
    model: str | None
    """The model asked for."""
    definition: str
    """A hash of the agent as the suite gives it, less its model."""
    params: str
    """A hash of the variant's params."""
    code: Code
    models_seen: tuple[str, ...] = ()


class JudgeInfo(Struct, frozen=True, kw_only=True):
    id: str
    version: str
    fingerprint: str
    """A hash of the judge and its backend: all that a calibration depends on."""
    backend: str
    model: str | None
    family: str | None


class SimulatorInfo(Struct, frozen=True, kw_only=True):
    """The simulated user of a run."""

    name: str
    model: str | None
    fingerprint: str
    validity: float | None = None
    """How like real users the suite says that it is."""


class Declared(Struct, frozen=True, kw_only=True):
    """What the suite said of itself, as far as the safeguards ask."""

    shares: dict[str, float] = {}
    """Each category's share of real traffic."""
    coverage_gap: str | None = "no `coverage` list is on record"
    """Why no coverage list with an outside source stands behind the cases."""
    imports: tuple[Import, ...] = ()
    """Those that the cases cite."""
    untraced_cases: tuple[str, ...] = ()
    """Those that cite an import which no manifest lists."""
    floors: Floors = Floors()
    """Of the agreement with people."""
    standard: str | None = None
    """A hash of the rules that people label by."""
    omissions: tuple[str, ...] = ()
    """The cases that the suite names and that were not run, as sentences."""


class GitBaseline(Struct, frozen=True):
    """Where a baseline from another commit comes from."""

    ref: str
    commit: str
    variant: str | None
    """The variant that was asked for there, in place of that suite's baseline."""
    built: str
    """A hash of the suite's `against`."""


class Conditions(Struct, frozen=True):
    """What must stay the same for attempts to belong to one run."""

    policy: Policy
    baseline: str | None
    repeats: str
    """What the suite says of repeats, less the ceiling, which a resume may raise."""
    timeout: float
    max_attempts: int
    hooks: str
    variants: dict[str, VariantInfo]
    cases: dict[str, CaseInfo]
    judges: dict[str, JudgeInfo] = {}
    """By the name of the judge's check, which means the same judge in every case."""
    simulator: SimulatorInfo | None = None


StopCode = Literal[
    "finished",
    "unchanged",
    "eval_files_changed",
    "max_agent_calls",
    "max_cost_usd",
    "cost_not_reported",
    "failures_in_a_row",
    "setup_failed",
    "cli_missing",
    "cluster_failed",
    "stored_trials_spent",
    "interrupted",
]


class Stop(Struct, frozen=True):
    """Why a run ended."""

    code: StopCode
    message: str = ""

    @property
    def planned(self) -> bool:
        """Whether the run went as far as its policy and its caps let it."""
        return self.code in ("finished", "max_agent_calls", "max_cost_usd")


class Exposure(Struct, frozen=True):
    """Whether the agent could see the eval files, and signs that it did."""

    isolated: bool = False
    changed: tuple[str, ...] = ()
    """Eval files that changed while the run was going."""
    quoted: tuple[str, ...] = ()
    """Eval files that the agent's outputs or tool calls name."""


class FreeScreens(Struct, frozen=True):
    """What the screens that cost nothing found before a gate."""

    cases: int
    """How many were screened."""
    failed: tuple[Screen, ...]


class Resume(Struct, frozen=True):
    at: datetime
    attempts_before: int


class Regrade(Struct, frozen=True):
    at: datetime
    replaced: dict[str, str | None]
    """The earlier hash of each case's checks, where it changed."""


class Manifest(Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    shiphold: str
    command: Command
    purpose: Purpose | None = None
    """Set when another command made the run for its own use."""
    suite: str
    suite_file: str
    """Relative to the run folder."""
    started: datetime
    seconds: float = 0.0
    stop: Stop | None = None
    """None while the run is going, and after it was killed."""
    selection: Selection
    suite_variants: tuple[str, ...] = ()
    """The suite's variants, its baseline first. Empty if the command chose among them."""
    matrix: bool = False
    against: GitBaseline | None = None
    repeats: Repeats
    caps: Caps
    resumes: tuple[Resume, ...] = ()
    repeated_attempts: int = 0
    """Those that were lost with a worker. They have no line, and may have been paid for."""
    regrades: tuple[Regrade, ...] = ()
    gate_changes: tuple[str, ...] = ()
    """How the gate itself differs from that of the baseline's commit, for a person to sign off."""
    exposure: Exposure = Exposure()
    declared: Declared = Declared()
    free_screens: FreeScreens | None = None
    baseline_runs: tuple[str, ...] = ()
    """The runs that stored baseline trials come from, relative to this run's folder."""
    stored_since: datetime | None = None
    """When the oldest of those trials was made."""
    conditions: Conditions

    @property
    def has_agent(self) -> bool:
        """False for a run of outputs that existed, which `grade` made."""
        return any(info.kind != NO_AGENT for info in self.conditions.variants.values())

    @property
    def grading(self) -> int:
        """The number of the current grading. The run's own is 0."""
        return len(self.regrades)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
