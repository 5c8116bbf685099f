"""The finding from each case's totals, in whatever order the trials came."""

import numpy as np

from shiphold.records.marks import Tally
from shiphold.scorecard.weighing.finding import (
    FALSE_BLOCK_ON_CASES,
    FALSE_BLOCK_ON_DELTA,
    FALSE_SHIP,
    Bounds,
    Finding,
    Sides,
    Terms,
)
from shiphold.stats.mixture import Mixture
from shiphold.stats.one_look import OneLook
from shiphold.stats.single_cases import worse_by_fisher
from shiphold.stats.types import Counts, Evidence


def weigh_results(before: Tally, after: Tally, terms: Terms, *, single_trial: bool) -> Finding:
    """The finding on results that exist: one look, and no case can be run again."""
    seen = Sides(before, after)
    counted = seen.only(terms.kept)
    b, a = counted.before, counted.after
    fewest = np.minimum(b.measured, a.measured)
    bounds = None
    if fewest.any() and (single_trial or not mostly_single(counted)):
        bounds = from_totals(counted, b.measured, a.measured, terms)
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


def from_totals(sides: Sides, before_n: Counts, after_n: Counts, terms: Terms) -> Bounds:
    """From each case's successes out of these many trials."""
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
