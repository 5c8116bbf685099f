"""What the trials of a baseline and a candidate establish.

The gate steers by a finding and the scorecard words it, so the two cannot disagree.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shiphold.records.manifest import Repeats
from shiphold.records.marks import Grid, Mark, Marks, Tally
from shiphold.stats.betting import Betting
from shiphold.stats.mixture import Mixture
from shiphold.stats.one_look import OneLook
from shiphold.stats.single_cases import worse_by_betting, worse_by_fisher
from shiphold.stats.types import Counts, Evidence, Flags, Floats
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


def weigh_rounds(before: Grid, after: Grid, repeats: Repeats, terms: Terms) -> Finding:
    """The finding of a gate, whose trials come in rounds and whose suspects are rerun."""
    b, a = _whole_rounds(before.rounds, after.rounds)
    whole = ~((b == Mark.UNMEASURED) | (a == Mark.UNMEASURED))[terms.kept].any(axis=0)
    seen = counted = Sides(Tally.of_rows(b), Tally.of_rows(a))
    if not repeats.exact and not whole.all():
        counted = Sides(Tally.of_rows(b[:, whole]), Tally.of_rows(a[:, whole]))
    counted, bounds = counted.only(terms.kept), None
    if terms.kept.any() and (b.shape[1] if repeats.exact else whole.sum()) >= repeats.min:
        if repeats.exact or terms.rules.claim == "population":
            bounds = _from_totals(counted, counted.before.tried, counted.after.tried, terms)
        else:
            bounds = _bet(b[terms.kept][:, whole], a[terms.kept][:, whole], terms)

    extra_b, extra_a = _finished_reruns(before.reruns, after.reruns)
    singles = _known_pairs(np.hstack([b, extra_b]), np.hstack([a, extra_a]))
    dropped = singles.dropped(terms.rules.case_regression) & terms.watched
    confirmed = worse_by_betting(
        singles.before.passed,
        singles.after.passed,
        singles.before.known,
        alpha=FALSE_BLOCK_ON_CASES / terms.candidates,
    )
    return Finding(
        rules=terms.rules,
        rounds=int(whole.sum()),
        played=b.shape[1],
        seen=seen,
        counted=counted,
        bounds=bounds,
        singles=singles,
        regressed=dropped & confirmed,
        suspects=dropped & ~confirmed,
        open=dropped & ~confirmed,
    )


def weigh_results(before: Tally, after: Tally, terms: Terms, *, single_trial: bool) -> Finding:
    """The finding on results that exist: one look, and no case can be run again."""
    seen = Sides(before, after)
    counted = seen.only(terms.kept)
    b, a = counted.before, counted.after
    fewest = np.minimum(b.measured, a.measured)
    bounds = None
    if fewest.any() and (single_trial or not mostly_single(counted)):
        bounds = _from_totals(counted, b.measured, a.measured, terms)
    watched = seen.only(terms.watched)
    b, a = watched.before, watched.after
    dropped = watched.dropped(terms.rules.case_regression)
    confirmed = dropped.any() and worse_by_fisher(
        b.passed, b.known, a.passed, a.known, alpha=FALSE_BLOCK_ON_CASES / terms.candidates
    )
    suspects = dropped & np.logical_not(confirmed)
    return Finding(
        rules=terms.rules,
        rounds=int(fewest[fewest > 0].min()) if fewest.any() else 0,
        seen=seen,
        counted=counted,
        bounds=bounds,
        singles=seen,
        regressed=dropped & confirmed,
        suspects=suspects,
        open=suspects & watched.dropped(1.0) & (np.minimum(b.known, a.known) >= 3),
    )


def mostly_single(sides: Sides) -> bool:
    """Whether most of the cases on both sides have one trial on one of them."""
    fewest = np.minimum(sides.before.measured, sides.after.measured)
    return bool((fewest == 1).sum() > (fewest > 1).sum())


def _from_totals(sides: Sides, before_n: Counts, after_n: Counts, terms: Terms) -> Bounds:
    """From each case's successes out of these many trials, in whatever order they came."""
    paired = np.minimum(before_n, after_n) > 0
    before, after = (sides.before[paired], before_n[paired]), (sides.after[paired], after_n[paired])

    def lead(ahead: tuple[Tally, Counts], behind: tuple[Tally, Counts], alpha: float) -> Evidence:
        (a, a_n), (b, b_n), alpha = ahead, behind, alpha / terms.candidates
        b_most = b.passed + b_n - b.known
        if terms.rules.claim == "suite":
            return OneLook(a.passed, a_n, b_most, b_n, alpha=alpha)
        # A case's running mean is a reverse martingale, and so is the wealth from independent
        # cases at a fixed stake. Ville's inequality therefore covers a look after every round.
        return Mixture(a.passed / a_n - b_most / b_n, least=-1, alpha=alpha)

    return Bounds(lead(after, before, FALSE_SHIP), lead(before, after, FALSE_BLOCK_ON_DELTA))


def _bet(before: Marks, after: Marks, terms: Terms) -> Bounds:
    margin = terms.rules.max_pass_drop

    def lead(ahead: Marks, behind: Marks, line: float, alpha: float) -> Betting:
        won, matched = ahead == Mark.PASSED, (behind == Mark.PASSED) | (behind == Mark.ERRED)
        ups, downs = (won & ~matched).sum(axis=0), (matched & ~won).sum(axis=0)
        return Betting(
            ups, downs, len(ahead), line=line, gap=margin, alpha=alpha / terms.candidates
        )

    return Bounds(
        rise=lead(after, before, -margin, FALSE_SHIP),
        fall=lead(before, after, terms.rules.tolerated_drop, FALSE_BLOCK_ON_DELTA),
    )


def _whole_rounds(before: Marks, after: Marks) -> tuple[Marks, Marks]:
    """The leading rounds that both sides ran to their end.

    Failures often finish first, so the part of a round that has finished is no fair sample.
    """
    before, after = _same_width(before, after)
    ran = ((before != Mark.NOT_RUN) & (after != Mark.NOT_RUN)).all(axis=0)
    width = int(np.logical_and.accumulate(ran).sum())
    return before[:, :width], after[:, :width]


def _finished_reruns(before: Marks, after: Marks) -> tuple[Marks, Marks]:
    """Each case's reruns, up to the first pair that has not ended."""
    before, after = _same_width(before, after)
    ran = np.logical_and.accumulate((before != Mark.NOT_RUN) & (after != Mark.NOT_RUN), axis=1)
    return _keep(before, ran), _keep(after, ran)


def _known_pairs(before: Marks, after: Marks) -> Sides:
    known = (before <= Mark.UNFINISHED) & (after <= Mark.UNFINISHED)
    return Sides(Tally.of_rows(_keep(before, known)), Tally.of_rows(_keep(after, known)))


def _keep(marks: Marks, kept: Flags) -> Marks:
    return np.where(kept, marks, np.int8(Mark.NOT_RUN))


def _same_width(before: Marks, after: Marks) -> tuple[Marks, Marks]:
    width = min(before.shape[1], after.shape[1])
    return before[:, :width], after[:, :width]
