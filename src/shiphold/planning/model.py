"""The plan. Its JSON has the same names, and within a schema version keys are only added."""

import msgspec
from msgspec import Struct

from shiphold.records.manifest import Caps, Repeats


class Amount(Struct, frozen=True):
    typical: float
    """The median."""
    p90: float


class Forecast(Struct, frozen=True, kw_only=True):
    """How gates end when the candidate is worse by `drop`, and what they take."""

    drop: float
    margin: float
    ship: float
    hold: float
    block: float
    rounds: Amount
    agent_calls: Amount
    cost_usd: Amount | None
    minutes: Amount | None


class Ceiling(Struct, frozen=True):
    rounds: int
    agent_calls: int
    cost_usd: float | None


class Basis(Struct, frozen=True):
    """The earlier trials that a plan rests on."""

    sources: list[str]
    cases: int
    trials: int
    success_rate: float


class Note(Struct, frozen=True):
    code: str
    message: str


class Plan(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/plan@1"
    suite: str
    cases: int
    baseline: str | None
    """None when it is another version of the suite's only variant."""
    candidates: list[str]
    repeats: Repeats
    caps: Caps
    ceiling_calls: int
    margin: float
    basis: Basis | None
    """None when there is no earlier run, and every case is taken to pass half the time."""
    detectable_drop: float | None
    unchanged: Forecast
    worse: Forecast
    without_ceiling: Forecast
    """An unchanged candidate, with no cap and no ceiling on rounds."""
    needed: Ceiling | None
    """The ceiling that the suite's own margin needs."""
    recommended_margin: float | None
    at_recommended_margin: Forecast | None
    steady_margin: float | None
    """With no earlier run: what would be recommended if every case passed 97% of the time."""
    suite_lines: list[str]
    notes: list[Note]

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=2).decode()
