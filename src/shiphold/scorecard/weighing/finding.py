"""What the trials of a baseline and a candidate establish.

The gate steers by a finding and the scorecard words it, so the two cannot disagree.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shiphold.records.marks import Tally
from shiphold.stats.betting import Betting
from shiphold.stats.types import Evidence, Flags, Floats
from shiphold.suite.schema.policy import Rules

# The error rates of the promise. Each is divided among the candidates.
FALSE_SHIP = 0.025
FALSE_BLOCK_ON_DELTA = 0.025
FALSE_BLOCK_ON_CASES = 0.015
FALSE_BLOCK_ON_LIMITS = 0.01

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Terms:
    """The terms on which a candidate is compared."""

    rules: Rules
    candidates: int
    """How many share the error rates."""
    kept: Flags
    """The cases that Δ is about."""
    watched: Flags
    """The cases that the claims on single cases are about."""
    seed: int


@dataclass(frozen=True)
class Sides:
    before: Tally
    after: Tally

    @cached_property
    def shared(self) -> Flags:
        """The cases with a known result on both sides."""
        return (self.before.known > 0) & (self.after.known > 0)

    @cached_property
    def differences(self) -> Floats:
        """Each case's change in success rate, and 0 where it is not shared."""
        return np.where(self.shared, success(self.after) - success(self.before), 0.0)

    def only(self, kept: Flags) -> "Sides":
        return self if kept.all() else Sides(self.before.only(kept), self.after.only(kept))

    def dropped(self, by: float) -> Flags:
        """The cases whose observed drop is at least this. One trial shows nothing of a case."""
        repeated = np.minimum(self.before.known, self.after.known) > 1
        return np.asarray(repeated & (self.differences <= -by + _ROUNDING))


def success(tally: Tally) -> Floats:
    return tally.passed / np.maximum(tally.known, 1)


@dataclass(frozen=True)
class Bounds:
    """Evidence on Δ from each side. Unknown results favour neither claim."""

    rise: Evidence
    """On Δ, with each unknown result counted against the candidate."""
    fall: Evidence
    """On −Δ, with each unknown result counted for the candidate."""
    by_round: tuple[Betting, Betting] | None = None
    """What whole rounds alone show of the two."""


@dataclass(frozen=True)
class Ahead:
    """Cases that are worth running ahead of the rest, and the round that they have come to."""

    cases: Flags
    round: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    rules: Rules
    rounds: int
    """Whole rounds that count; where there are no rounds, the fewest trials of a case."""
    played: int = 0
    """Whole rounds that were run, with a gap or without."""
    seen: Sides
    """Every trial that the comparison saw, reruns aside."""
    counted: Sides
    """The trials behind Δ."""
    bounds: Bounds | None
    """None until there is enough for a claim on Δ."""
    singles: Sides
    """The trials behind the claims on single cases."""
    regressed: Flags
    suspects: Flags
    """Cases whose observed drop is large enough, and not confirmed."""
    open: Flags
    """The suspects that stand in the way of shipping."""
    ahead: Ahead | None = None
    sample: Flags | None = None
    """The next sample of the first round's cases, while there is one to run."""
    is_of_sample: bool = False
    """Whether it rests on a sample of the first round's cases."""

    @cached_property
    def delta(self) -> float | None:
        shared = self.counted.shared
        return float(self.counted.differences[shared].mean()) if shared.any() else None

    @cached_property
    def worse(self) -> bool:
        return self.bounds is not None and self.bounds.fall.exceeds(self.rules.tolerated_drop)

    @cached_property
    def no_worse(self) -> bool:
        return self.bounds is not None and self.bounds.rise.exceeds(-self.rules.max_pass_drop)

    @property
    def too_many_regressed(self) -> bool:
        return int(self.regressed.sum()) > self.rules.max_regressed_cases

    @property
    def too_many_open(self) -> bool:
        """Whether confirming the open suspects would block."""
        at_stake = int((self.regressed | self.open).sum())
        return bool(self.open.any()) and at_stake > self.rules.max_regressed_cases

    @property
    def blocks(self) -> bool:
        return self.worse or self.too_many_regressed

    @property
    def to_block(self) -> float:
        """How many times the present trials it would take in addition to block on Δ."""
        return self.bounds.fall.shortfall(self.rules.tolerated_drop) if self.bounds else math.inf

    @property
    def to_ship(self) -> float:
        return self.bounds.rise.shortfall(-self.rules.max_pass_drop) if self.bounds else math.inf
