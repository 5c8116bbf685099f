"""The scorecard. Its JSON has the same names, and within a schema version keys are only added."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct

from shiphold.records.manifest import Exposure, Policy
from shiphold.scorecard.bounds import Kind, Source
from shiphold.scorecard.subject import LeftOut, Origin
from shiphold.scorecard.trust.model import JudgeScore, RunConditions, Safeguard, Spend, Validity
from shiphold.stats.types import Estimate

Verdict = Literal["ship", "hold", "block"]
Hold = Literal["undecided", "unmeasured"]
Effect = Literal["block", "unmeasured", "undecided", "ship", "note"]
Change = Literal["better", "worse", "indistinguishable", "trade"]

_GRAVEST_FIRST: tuple[Effect, ...] = ("block", "unmeasured", "undecided", "ship", "note")


class Reason(Struct, frozen=True):
    effect: Effect
    code: str
    message: str
    next: str | None = None
    """The command or the change that would move things on."""
    cases: list[str] = []
    variant: str | None = None


def gravest_first(reasons: Iterable[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda reason: _GRAVEST_FIRST.index(reason.effect))


def conclude(reasons: Iterable[Reason]) -> tuple[Verdict | None, Hold | None]:
    """The gravest reason decides. Notes alone make no verdict."""
    match next((reason.effect for reason in gravest_first(reasons)), "note"):
        case "block" | "ship" as verdict:
            return verdict, None
        case "unmeasured" | "undecided" as hold:
            return "hold", hold
        case _:
            return None, None


class BoundResult(Struct, frozen=True, kw_only=True):
    """Where a variant stands against a threshold, a limit, a budget or a metric rule."""

    variant: str
    source: Source
    metric: str
    category: str | None
    kind: Kind
    line: float
    standing: Literal["met", "open", "broken", "unmeasured"]
    outvoted: bool
    value: Estimate
    baseline: float | None
    change: Estimate
    """Relative for `max_increase`, and in the metric's own units for `max_drop`."""
    approximate: bool
    """Whether the interval of `change` assumes that no trial is worse than the worst one seen."""
    missing: int
    """Trials that should have reported the metric, and did not."""
    left_out: int
    """Trials with no result, where the bound is met only by leaving them out."""


class CaseScore(Struct, frozen=True, gc=False):
    succeeded: int
    trials: int


class CategoryScore(Struct, frozen=True):
    """The figures of a part of the cases."""

    cases: int
    trials: int
    pass_rate: Estimate
    k: int = 0
    """The graded trials that each of its cases has."""
    pass_pow_k: Estimate = Estimate()
    noise_band: float | None = None
    operations: dict[str, float | None] = {}
    """Cost, latency, tokens, tool calls and errors, by the names that budgets use."""
    sets: dict[str, "CategoryScore"] = {}
    """Of a category whose cases are in different sets. Those in neither are under `none`."""


class Spread(Struct, frozen=True):
    """A counter over the `n` trials that reported it."""

    n: int
    total: float
    mean: float
    p50: float
    p90: float


class VariantScore(Struct, frozen=True, kw_only=True):
    cases: int
    trials: int
    reruns: int
    """How many of `trials` were reruns of single cases, which stay out of every rate."""
    stored: int
    """How many of `trials` an earlier run made. Their cost is not in `cost_usd`."""
    outcomes: dict[str, int]
    """Counts every attempt, retries included."""
    pass_rate: Estimate
    """Of the trials that finished and were graded."""
    success_rate: Estimate
    """The same, with the trials that the agent did not finish counted against it."""
    finished_rate: float | None
    check_errors: int
    pass_at_k: dict[str, Estimate]
    pass_pow_k: dict[str, Estimate]
    noise_band: float | None
    categories: dict[str, CategoryScore]
    flaky_cases: list[str]
    missed_cases: dict[str, CaseScore]
    """The cases with a trial that did not succeed, worst first."""
    cost_usd: float | None
    cost_per_success_usd: float | None
    counters: dict[str, Spread | None]
    metrics: dict[str, Estimate]
    models: list[str]
    sets: dict[str, CategoryScore] = {}
    """The error-finding set and the quality-estimate set."""
    quality: Estimate | None = None
    """The quality-estimate set's pass rate, weighted by the categories' shares of traffic."""
    corrected_pass_rate: Estimate | None = None
    """What faultless judges would give, where calibrated ones count."""


class CaseChange(Struct, frozen=True, gc=False):
    baseline: CaseScore
    candidate: CaseScore


class Shortfall(Struct, frozen=True):
    """About what it would take to settle an undecided hold."""

    trials: int
    cost_usd: float | None


class Look(Struct, frozen=True, gc=False):
    """The evidence on the change after some rounds."""

    round: int
    delta: Estimate


class SetChange(Struct, frozen=True):
    """The paired change within one set of cases. It decides nothing."""

    cases: int
    gains: int
    losses: int
    mcnemar_p: float
    bootstrap: Estimate


class Comparison(Struct, frozen=True, kw_only=True):
    baseline: str
    candidate: str
    verdict: Verdict
    hold: Hold | None
    reasons: list[Reason]
    bounds: list[BoundResult]
    change: Change
    delta: Estimate
    method: Literal["sequential", "one_look"]
    excluded_cases: list[str]
    """Accepted regressions, and flaky cases under `gate.flaky: exclude`."""
    cases: int
    rounds: int
    gains: list[str]
    losses: list[str]
    regressed_cases: list[str]
    suspect_cases: list[str]
    case_changes: dict[str, CaseChange]
    """The counts behind each case in the four lists above, reruns included."""
    supported_margin: float | None
    shortfall: Shortfall | None
    detectable_effect: float | None
    mcnemar_p: float | None
    bootstrap: Estimate
    """The change on cases like these, where `delta` is the change on these very cases."""
    operations: dict[str, Estimate]
    """Relative changes in cost, tokens, latency and tool calls."""
    margin: float | None = None
    """`max_pass_drop` as applied: narrower where judges count."""
    trail: list[Look] = []
    """How `delta` grew, in a sequential gate."""
    sets: dict[str, SetChange] = {}


class Scorecard(Struct, frozen=True, kw_only=True):
    """All figures, the verdict and its reasons."""

    schema: str = "shiphold/scorecard@1"
    suite: str
    verdict: Verdict | None
    """None when nothing was compared and nothing is wrong."""
    hold: Hold | None
    blocking: bool
    """False under `gate.mode: warn`, unless something is unmeasured."""
    reasons: list[Reason]
    gate_changes: list[str]
    """How the gate itself differs from the baseline commit's, for a person to sign off."""
    exposure: Exposure
    bounds: list[BoundResult]
    agent_calls: int
    run_calls: int | None
    """The attempts of the whole run, over all its resumes. None where no agent was called."""
    run: str | None
    grading: int
    seconds: float | None
    policy: Policy
    variants: dict[str, VariantScore]
    comparisons: list[Comparison]
    repeated_attempts: int = 0
    """Those among `run_calls` that were lost with a cluster's worker."""
    provisional: bool = False
    """Whether a judge that is not calibrated was counted."""
    judges: dict[str, JudgeScore] = {}
    left_out: LeftOut = LeftOut()
    safeguards: list[Safeguard] = []
    validated: list[str] = []
    """The categories on which the suite is shown to agree with people."""
    validity: Validity = Validity(None, None, None, None)
    spend: Spend = Spend(None, None, None)
    conditions: RunConditions | None = None
    sources: dict[str, list[Origin]] = {}

    def exit_status(self, fail_on: Literal["hold", "block"] = "hold") -> int:
        """0 for ship or done, 3 for block, 4 for hold."""
        if not self.blocking:
            return 0
        if self.verdict == "block":
            return 3
        excused = fail_on == "block" and self.hold == "undecided"
        return 4 if self.verdict == "hold" and not excused else 0

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=2).decode()
