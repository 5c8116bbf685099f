"""The parts of the scorecard that say how far its figures can be believed."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from shiphold.records.evidence.calibration import Calibration
from shiphold.records.evidence.imports import Import
from shiphold.records.evidence.reliability import Steadiness
from shiphold.records.manifest import Repeats, SimulatorInfo
from shiphold.stats.types import Estimate


class Safeguard(Struct, frozen=True):
    """A condition that a claim needs."""

    name: str
    status: Literal["met", "unmet", "not_applicable"]
    found: str
    withholds: str | None = None
    """The claim that cannot be made while it is unmet."""
    next: str | None = None


class Validity(Struct, frozen=True):
    """How much of each stage can be believed, from 0 to 1. None is unknown, or no such stage."""

    cases: float | None
    simulator: float | None
    judges: float | None
    compounded: float | None
    """Their product. None unless every stage that the run has is known."""


class JudgeScore(Struct, frozen=True, kw_only=True):
    id: str
    version: str
    backend: str
    model: str | None
    family: str | None
    models_seen: list[str]
    calibrated: bool
    counted: bool
    shortfalls: list[str]
    """Why it is not calibrated."""
    calibration: Calibration | None
    reliability: Steadiness | None = None
    pass_rates: dict[str, Estimate]
    """For each variant, of the trials that this judge graded."""
    errors: int
    calls: int
    cost_usd: float | None


class Spend(Struct, frozen=True):
    """Dollars. None is unknown, or none of that kind."""

    agents: float | None
    judges: float | None
    simulators: float | None


class Build(Struct, frozen=True):
    kind: str
    model: str | None
    commit: str | None
    dirty: bool | None
    version: str | None = None
    """A hash of its definition, model, params and code."""


class RunConditions(Struct, frozen=True, kw_only=True):
    shiphold: str
    started: datetime
    repeats: Repeats
    variants: dict[str, Build]
    simulator: SimulatorInfo | None
    imports: tuple[Import, ...] = ()
    """The traffic that the cases came from."""
