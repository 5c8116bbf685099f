"""What `shiphold history` prints. Within a schema version its JSON only gains keys."""

from datetime import datetime

from msgspec import Struct

from shiphold.records.audit_entry import Figures


class Result(Struct, frozen=True, kw_only=True, gc=False):
    """One variant in one run or comparison."""

    at: datetime
    command: str
    run: str | None
    variant: str
    version: str | None
    name: str
    """The name that the version was released under, or else its variant's."""
    simulator: str | None
    """Results under different simulated users are never pooled."""
    verdict: str | None
    """`baseline` for the side that the others were compared with."""
    delta: float | None
    cases: int
    trials: int
    pass_rate: float | None
    low: float | None
    high: float | None
    cost_usd: float | None
    """The agent's own."""
    cost_by_model: Figures
    """With that of judges and simulated users."""
    metrics: Figures


class Spend(Struct, frozen=True, gc=False):
    cost_usd: float | None
    """Of the results that reported a cost. None if none did."""
    results: int
    unpriced: int


class Version(Struct, frozen=True, gc=False):
    latest: Result
    verdicts: dict[str, int]
    spend: Spend


class Happening(Struct, frozen=True, gc=False):
    """A promotion, a refusal, a drift alarm or any other entry that is no score."""

    at: datetime
    kind: str
    who: str
    version: str | None
    text: str


class SuiteHistory(Struct, frozen=True, kw_only=True):
    suite: str
    log: str
    results: list[Result]
    """Oldest first, as are the other lists."""
    versions: list[Version]
    spend: dict[str, Spend]
    """By the model that answered."""
    events: list[Happening]


class History(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/history@1"
    suites: list[SuiteHistory]
