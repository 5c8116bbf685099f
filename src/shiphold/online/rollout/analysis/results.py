"""One look at a step."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from shiphold.online.rollout.evidence.samples import Samples
from shiphold.online.rollout.schema import Source
from shiphold.stats.types import Estimate

Standing = Literal["within", "open", "breached", "unmeasured"]


class MetricResult(Struct, frozen=True, kw_only=True):
    metric: str
    source: Source
    better: Literal["higher", "lower"]
    limit: float
    """The margin, with the sign of a change for the worse."""
    samples: Samples
    change: Estimate
    """Candidate less baseline, valid however often it is looked at."""
    standing: Standing
    gap: str | None = None
    """Why it is unmeasured."""
    needed: bool
    """Whether the step waits for it. Any metric can breach."""


class Split(Struct, frozen=True):
    """The candidate's share of the units that one metric measured."""

    metric: str
    expected: float
    share: Estimate
    broken: bool


class Reason(Struct, frozen=True):
    code: Literal["metric", "split", "offline", "bake", "samples", "unmeasured", "open", "within"]
    message: str


class Decision(Struct, frozen=True):
    action: Literal["wait", "advance", "breach"]
    reasons: list[Reason]
    source: Source | None = None
    """The evidence behind a breach or an advance. Only `gateway` may kill."""


class Analysis(Struct, frozen=True, kw_only=True):
    rollout: str
    step: str
    began: datetime
    at: datetime
    metrics: list[MetricResult]
    splits: list[Split]
    """Empty where nobody is assigned at random."""
    decision: Decision
