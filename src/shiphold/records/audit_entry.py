"""What the audit log holds: one kind of entry, with a typed detail."""

import getpass
import os
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from shiphold import values
from shiphold.records.ledger import Stored
from shiphold.records.manifest import Policy, Purpose, SimulatorInfo, VariantInfo, now

Road = Literal["promote", "auto", "validate", "rollback"]
Effect = Literal["block", "undecided", "unmeasured"]
Figures = dict[str, float | None]


class Score(Struct, frozen=True, kw_only=True, gc=False):
    """One variant's figures."""

    variant: str
    version: str | None
    """The id of what ran. None for a results file, which records no conditions."""
    cases: int
    trials: int
    pass_rate: float | None
    low: float | None
    high: float | None
    metrics: Figures = {}
    cost_usd: Figures = {}
    """By the model that answered. None where it was not reported."""
    overhead_usd: Figures = {}
    """What judging it and playing its users cost, by the model and its part."""


class Pair(Struct, frozen=True, gc=False):
    """The verdict on two variants."""

    baseline: str
    candidate: str
    verdict: str
    delta: float | None


class Objection(Struct, frozen=True, gc=False):
    """Something that stands against a promotion."""

    effect: Effect
    code: str
    message: str
    next: str | None = None
    metric: str | None = None
    value: float | None = None


class Terms(Struct, frozen=True):
    """What a suite asks of a release."""

    policy: Policy
    conditions: tuple[str, ...]


class _Detail(Struct, frozen=True, kw_only=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Scored(_Detail, frozen=True, kw_only=True, tag="verdict"):
    command: str
    purpose: Purpose | None = None
    run: str | None
    """From the suite's folder. A resumed run has an entry for each ending, with totals so far."""
    source: str = ""
    """A hash of the results, whatever policy they were scored under."""
    started: datetime | None = None
    stop: str
    verdict: str | None
    hold: str | None = None
    reasons: tuple[str, ...] = ()
    scores: tuple[Score, ...]
    pairs: tuple[Pair, ...] = ()
    simulator: str | None = None
    """The name of the simulated user, if there was one."""


class Moved(_Detail, frozen=True, kw_only=True):
    """An alias now points to the entry's version."""

    alias: str
    name: str
    previous: str | None
    """The name of the version that it pointed to."""
    road: Road
    run: str | None = None
    reason: str | None = None
    objections: tuple[Objection, ...] = ()
    """What was overridden, or only warned of."""
    signed_off: tuple[str, ...] = ()
    terms: Terms | None = None


class Promotion(Moved, frozen=True, tag="promotion"):
    pass


class Override(Moved, frozen=True, tag="override"):
    pass


class Rollback(Moved, frozen=True, tag="rollback"):
    pass


class Refusal(_Detail, frozen=True, kw_only=True, tag="refusal"):
    alias: str
    name: str | None
    incumbent: str | None
    road: Road
    run: str | None = None
    objections: tuple[Objection, ...]


class FrozenCase(Struct, frozen=True, array_like=True, gc=False):
    """The hashes of a case when it was pinned, and its successes."""

    input: str | None
    checks: str | None
    wins: int


class _Watched(_Detail, frozen=True, kw_only=True):
    name: str
    """Of the version that ran."""
    run: str | None = None
    trials: str
    """A hash that tells the run from others, wherever it is kept."""
    rounds: int = 0
    models: tuple[str, ...] = ()
    """Those that answered, for the agent and for its judges."""


class DriftPin(_Watched, frozen=True, kw_only=True, tag="pin"):
    """The reference of the drift checks that follow."""

    reason: str
    started: datetime
    agent: VariantInfo
    timeout: float
    hooks: str
    simulator: SimulatorInfo | None
    cases: dict[str, FrozenCase]


class DriftCheck(_Watched, frozen=True, kw_only=True, tag="drift"):
    """With no `rounds`, it could not be measured."""

    reference: str
    """The id of the pin's entry."""
    alarm: bool = False
    wins: tuple[int | None, ...] = ()
    """For each case of the reference. None where the case was not compared."""
    unfinished: int = 0
    left_out: dict[str, list[str]] = {}
    """The ids of the cases that were `removed`, `rewritten`, `regraded` or `added`."""
    changes: tuple[str, ...] = ()
    """How the agent differs from the reference's."""
    gaps: tuple[Objection, ...] = ()


class Event(_Detail, frozen=True, kw_only=True, tag="event"):
    """A shadow grade or a step of a rollout, such as `rollout.kill`."""

    what: str
    reason: str | None = None
    facts: dict[str, str] = {}
    figures: Figures = {}


Move = Promotion | Override | Rollback
Detail = Scored | Move | Refusal | DriftPin | DriftCheck | Event


def _who() -> str:
    try:
        return (
            os.environ.get("SHIPHOLD_ACTOR") or os.environ.get("GITHUB_ACTOR") or getpass.getuser()
        )
    except KeyError:  # a container's user may have no name
        return "unknown"


class Entry(Stored, frozen=True, kw_only=True, tag="shiphold/audit@1"):
    id: str
    """Of its content. The log takes each id once."""
    at: datetime = field(default_factory=now)
    who: str = field(default_factory=_who)
    suite: str
    version: str | None
    detail: Detail
    after: tuple[str, ...] = ()
    """The hash of the entry before it, or several where branches were merged."""
    hash: str = ""
    """SHA-256 of its line, with this left empty."""

    @classmethod
    def of(cls, suite: str, version: str | None, detail: Detail, occasion: str = "") -> "Entry":
        """`occasion` tells apart things that happen twice in the same way."""
        content = values.fingerprint((suite, version, detail, occasion))
        return cls(id=content, suite=suite, version=version, detail=detail)

    @property
    def kind(self) -> str:
        return self.detail.kind
